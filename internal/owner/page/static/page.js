const REFRESH_MS = 1000;
const TIMEOUT_MS = 8000;
const RECENT_DROPS = 5;

const STATE_TONES = { busy: "info", "waiting for approval": "warn", paused: "warn", away: "bad" };
const CAUSES = {
  broadcast: "Channel text",
  not_for_us: "For another node",
  not_allowed: "Sender not allowed",
  via_udp: "Came by UDP",
};

/** Children that are strings become text, never markup. Those that are falsy are left out. */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Replaces only the children that changed, so that a selection in the others lasts. */
function show(id, ...children) {
  const parent = document.getElementById(id);
  const wanted = children.filter(Boolean);
  wanted.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > wanted.length) parent.lastElementChild.remove();
}

/** Text from the air, without controls, and unable to turn its neighbours around. */
const foreign = (text) => text && el("bdi", "", text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD"));
const pill = (tone, text) => el("span", `pill ${tone}`, text);
const banner = (tone, title, detail) => el("p", `banner ${tone}`, el("strong", "", title), " ", detail);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const seconds = (number) => `${Number(number.toFixed(number < 100 ? 1 : 0))} s`;
const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const causeName = (cause) => CAUSES[cause] ?? capital(cause.replaceAll("_", " "));

function ago(time, now) {
  const minutes = Math.floor((new Date(now) - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  return minutes < 120 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
}

function meter(share, tone = "") {
  const fill = el("span", tone);
  fill.style.width = `${Math.min(share, 1) * 100}%`;
  return el("div", "meter", fill);
}

function drawLink({ up, link, radio, delivery, faults }) {
  if (up) show("link", pill("good", "Link up"));
  else show("link", link.paused_until ? pill("warn", "Paused") : pill("bad", "Link down"));
  show("radio", foreign(radio.name), el("code", "", radio.node));
  show(
    "alerts",
    link.paused_until && banner("warn", "The radio is lent out", `until ${clock(link.paused_until)}.`),
    !up && !link.paused_until && banner("bad", "Reconnecting.", link.last_error),
    link.competing && banner("warn", "Another client keeps taking the radio.", "Close it, or use the pause command."),
    ...faults.map((fault) => banner(fault.severity === "warning" ? "warn" : "bad", fault.problem, fault.fix)),
  );
  const facts = {
    Firmware: `${radio.family} ${radio.firmware}`,
    Region: radio.duty_cycle < 100 ? `${radio.region}, ${radio.duty_cycle}% duty cycle` : radio.region,
    Modem: radio.modem,
    Delivery: capital(delivery),
    Reconnects: String(link.reconnects),
  };
  show("facts", ...Object.entries(facts).flatMap(([name, value]) => [el("dt", "", name), el("dd", "", foreign(value))]));
}

function figure(used, limit, format, label) {
  const share = limit ? used / limit : 0;
  return el(
    "div",
    "figure",
    el("p", "", el("b", "", format(used)), limit && el("span", "quiet", ` of ${format(limit)}`)),
    el("p", "quiet", label),
    limit && meter(share, share >= 0.85 ? "warn" : ""),
  );
}

function drawBudget({ budget, nodes }) {
  const unsent = nodes.reduce((sum, node) => sum + node.unsent_parts, 0);
  show(
    "budget",
    figure(budget.air_seconds_used, budget.air_seconds_limit, seconds, "on air"),
    figure(budget.packets_used, budget.packet_limit, String, "packets sent"),
    figure(unsent, 0, String, "parts in flight"),
  );
}

/** Bars for each minute under their running total, which climbs toward the budget's line. */
function drawChart({ air_seconds_by_minute: minutes, air_seconds_used: used, air_seconds_limit: limit }) {
  const top = Math.max(limit, used, 1);
  const y = (value) => 100 - (100 * value) / top;
  let total = 0;
  const line = `M0 100${minutes.map((spent, minute) => `L${minute + 1} ${y((total += spent))}`).join("")}`;
  const bars = minutes.map((spent, minute) =>
    svg("rect", { x: minute + 0.15, width: 0.7, y: y(spent), height: 100 - y(spent) }),
  );
  const label = `${seconds(used)} on air in the last hour${limit ? `, of a budget of ${seconds(limit)}` : ""}`;
  const plot = svg(
    "svg",
    { viewBox: "0 0 60 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("path", { class: "grid", d: "M0 50H60M0 100H60" }),
    svg("path", { class: "area", d: `${line}V100Z` }),
    svg("path", { class: "total", d: line }),
    svg("path", { class: limit ? "limit" : "grid", d: `M0 ${y(limit || top)}H60` }),
    ...bars,
  );
  const key = (name, text) => el("span", `key ${name}`, text);
  show(
    "chart",
    el("div", "scale", ...[top, top / 2, 0].map((value) => el("span", "", seconds(value)))),
    plot,
    el("div", "axis", ...["60 min ago", "30 min ago", "now"].map((text) => el("span", "", text))),
    el("div", "legend", limit && key("limit", "Budget"), key("total", "Running total"), key("minute", "Each minute")),
  );
}

function nodeRow(node, name, now) {
  const { snr, relays } = node.signal;
  const heard = node.last_contact && [
    `Wrote ${ago(node.last_contact, now)}`,
    `SNR ${snr.toFixed(1)} dB`,
    relays === 0 ? "direct" : relays > 0 && count(relays, "relay"),
  ];
  const details = [
    ...(heard || ["No message since the start"]),
    node.parts_sent && `${node.parts_delivered} of ${count(node.parts_sent, "part")} delivered`,
  ];
  return el(
    "li",
    "",
    el(
      "div",
      "",
      el("p", "who", foreign(name), el("code", "quiet", node.node)),
      el("p", "quiet", details.filter(Boolean).join(" · ")),
    ),
    el(
      "div",
      "pills",
      node.offered_key && pill("bad", "Another key claimed"),
      node.waiting && pill("plain", `${count(node.waiting, "message")} waiting`),
      node.unsent_parts && pill("plain", `${count(node.unsent_parts, "part")} in flight`),
      pill(STATE_TONES[node.state] ?? "idle", capital(node.state)),
    ),
  );
}

function drawNodes({ nodes }, names, now) {
  const rows = nodes.filter((node) => node.allowed).map((node) => nodeRow(node, names[node.node], now));
  show("nodes", ...rows, !rows.length && el("li", "quiet", "No node is allowed yet. Run: radio-dm-gateway pair"));
}

function drawDrops({ drops, recent_drops: recent }, now) {
  const causes = Object.entries(drops).sort(([a, m], [b, n]) => n - m || a.localeCompare(b));
  const rows = causes.map(([cause, number]) =>
    el("li", "", el("span", "", causeName(cause)), meter(number / causes[0][1]), el("b", "", String(number))),
  );
  show("drops", ...rows, !rows.length && el("li", "quiet", "Nothing so far."));

  document.getElementById("refused").hidden = !recent.length;
  const isLast = (drop) => recent.findLast(({ node, cause }) => node === drop.node && cause === drop.cause) === drop;
  const latest = recent.filter(isLast).slice(-RECENT_DROPS).reverse();
  show(
    "recent",
    ...latest.map(({ node, cause, why, at }) =>
      el(
        "li",
        "",
        el("div", "", el("p", "who", causeName(cause), el("code", "quiet", node)), el("p", "quiet", why)),
        el("span", "quiet when", ago(at, now)),
      ),
    ),
  );
}

function drawAbsent(state, title, detail) {
  document.querySelector("main").hidden = true;
  show("link", pill("bad", state));
  show("alerts", banner("bad", title, detail));
}

function draw({ absent, status, names = {}, now }) {
  if (absent) return drawAbsent("No gateway", "Waiting for the gateway.", capital(absent));
  document.querySelector("main").hidden = false;
  drawLink(status);
  drawBudget(status);
  drawChart(status.budget);
  drawNodes(status, names, now);
  drawDrops(status, now);
}

async function read() {
  try {
    const response = await fetch("status", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return await response.json();
  } catch {
    return null;
  }
}

for (;;) {
  const view = await read();
  if (view) draw(view);
  else drawAbsent("Offline", "This page's server has stopped.", "Run radio-dm-gateway page again, and open its new address.");
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
