import { drawDay } from "./day.js";
import { ago, capital, clock, count, el, fold, foreign, meter, pill, seconds, show } from "./dom.js";
import { drawTimeline } from "./timeline.js";

const REFRESH_MS = 1000;
const TIMEOUT_MS = 8000;
const RECENT_DROPS = 5;
const NODES_SHOWN = 6;
const NODE_ID = /(![0-9a-f]{8}|[0-9a-f]{64})/;

/** By a node's need. */
const TONES = ["idle", "info", "bad", "warn"];
const CAUSES = {
  broadcast: "Channel text",
  not_for_us: "For another node",
  not_allowed: "Sender not allowed",
  via_udp: "Came by UDP",
};
const causeName = (cause) => CAUSES[cause] ?? capital(cause.replaceAll("_", " "));
const has = (findings, ...codes) => findings.some(({ code }) => codes.includes(code));

/** One banner for each kind of finding, so that forty of one kind do not bury the next. */
function drawAlerts(findings, names = {}) {
  const named = (text) => text.split(NODE_ID).flatMap((piece) => (Object.hasOwn(names, piece) && names[piece] ? [foreign(names[piece]), ` (${piece.slice(0, 9)})`] : piece));
  const line = ({ problem, fix }) => el("p", "", el("strong", "", ...named(problem)), " ", fix);
  const banners = [...new Set(findings.map(({ code }) => code))].map((code) => {
    const [first, ...rest] = findings.filter((finding) => finding.code === code);
    const more = rest.length && fold(code, `${rest.length} more like this`, () => rest.map(line));
    return el("div", `banner ${first.severity === "warning" ? "warn" : "bad"}`, line(first), more);
  });
  show("alerts", ...banners);
}

function headline({ status, findings }) {
  if (has(findings, "start-failed")) return pill("bad", "Cannot start");
  if (!status) return pill("bad", has(findings, "gateway-stuck") ? "Stuck" : "No gateway");
  if (status.link.paused_until) return pill("warn", "Paused");
  if (!status.up) return pill("bad", "Link down");
  return has(findings, "no-agent") ? pill("warn", "No agent") : pill("good", "Link up");
}

function drawFacts({ link, radio, delivery }) {
  const facts = {
    Firmware: `${radio.family} ${radio.firmware}`,
    Region: radio.duty_cycle < 100 ? `${radio.region}, ${radio.duty_cycle}% duty cycle` : radio.region,
    Modem: radio.modem,
    Delivery: capital(delivery),
    Reconnects: String(link.reconnects),
  };
  show("facts", ...Object.entries(facts).flatMap(([name, value]) => [el("dt", "", name), el("dd", "", foreign(value))]));
}

function figure(value, beside, label, gauge) {
  return el("div", "figure", el("p", "", el("b", "", value), beside && el("span", "quiet", beside)), el("p", "quiet", label), gauge);
}

function drawBudget({ budget }, findings) {
  const full = has(findings, "hour-used");
  const allowance = (used, limit, format, label) =>
    figure(
      format(used),
      limit && ` of ${format(limit)}`,
      label,
      limit && meter(used / limit, full ? "bad" : used / limit >= 0.75 ? "warn" : ""),
    );
  const { packets_used: packets, packet_limit: packetLimit } = budget;
  show(
    "budget",
    allowance(budget.air_seconds_used, budget.air_seconds_limit, seconds, "airtime charged"),
    allowance(packets, packetLimit, String, (packetLimit || packets) === 1 ? "packet" : "packets"),
    el(
      "p",
      "note",
      full && "What is left is too little for the next answer, or is kept for other nodes and short lines. ",
      "The charge includes acknowledgements and the repeats that the radio may make.",
    ),
  );
}

function drawFigures({ answers, whole, pending, median_seconds: median, p95_seconds: p95, air_seconds_an_answer: air }) {
  const onTheWay = pending && `${count(pending, "answer")} on the way. `;
  if (!answers) return show("figures", el("p", "quiet", onTheWay || "None yet."));
  show(
    "figures",
    figure(String(whole), ` of ${answers}`, "arrived whole"),
    figure(whole ? seconds(median) : "–", "", whole ? `median, p95 ${seconds(p95)}` : "median"),
    figure(seconds(air), "", "on air each"),
    el("p", "note", onTheWay, "Times run from the agent’s reply to the last acknowledgement."),
  );
}

function nodeRow(node, name, now) {
  const wrote = node.wrote ? `Wrote ${ago(node.wrote, now)}${node.signal ?? ""}.` : "No message lately.";
  return el(
    "li",
    "",
    el("div", "", el("p", "who", foreign(name), el("code", "quiet", node.node)), el("p", "quiet", wrote), node.latest && el("p", "quiet", node.latest)),
    el(
      "div",
      "pills",
      node.urgent_until && pill("plain", `Urgent until ${clock(node.urgent_until, now)}`),
      node.waiting && pill("plain", `${count(node.waiting, "message")} waiting`),
      pill(TONES[node.need], capital(node.state)),
    ),
  );
}

/** They come with the neediest first. */
function drawNodes({ nodes, names = {}, now }) {
  const rows = (some) => some.map((node) => nodeRow(node, names[node.node], now));
  const rest = nodes.slice(NODES_SHOWN);
  show(
    "nodes",
    ...rows(nodes.slice(0, NODES_SHOWN)),
    rest.length && el("li", "more", fold("nodes", count(rest.length, "more node"), () => [el("ul", "", ...rows(rest))])),
    !nodes.length && el("li", "quiet", "No node is allowed yet."),
  );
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

function draw(view) {
  const { status, findings, now } = view;
  const main = document.querySelector("main");
  main.hidden = false;
  main.classList.toggle("absent", !status);
  show("link", headline(view));
  show("radio", status && foreign(status.radio.name), status && el("code", "", status.radio.node));
  drawAlerts(findings, view.names);
  drawFigures(view.figures);
  drawTimeline(view);
  drawDay(view.day);
  if (!status) return;
  drawNodes(view);
  drawBudget(status, findings);
  drawFacts(status);
  drawDrops(status, now);
}

function drawOffline() {
  document.querySelector("main").hidden = true;
  show("link", pill("bad", "Offline"));
  drawAlerts([{ problem: "This page's server has stopped.", fix: "Run radio-dm-gateway page again, and open its new address." }]);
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
  else drawOffline();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
