import { capital, clock, count, el, fold, foreign, pill, seconds, show } from "./dom.js";

const ROWS_SHOWN = 6;
const TONES = { delivered: "good", held: "warn", failed: "bad", refused: "bad" };
/** What is held for one of these is only under way. */
const UNDER_WAY = { working: "Working", sending: "Sending", in_line: "In line" };
/** A bar runs from a step of its kind to the next of those that end it. */
const BARS = {
  started: { name: "agent", ends: ["queued", "finished"] },
  asked: { name: "approval", ends: ["answered"] },
  held: { name: "held", ends: ["sent", "acked", "failed", "held"] },
};
const POINTS = { sent: "try", acked: "ack" };

/** A lane for the waits, and one for each part with its tries, on the exchange's own scale. */
function lanes({ steps, parts, seconds: length }) {
  const share = (time) => `${Math.min(time / length, 1) * 100}%`;
  const mark = (name, step, end) => {
    const element = el("i", name);
    element.style.left = share(step.seconds);
    if (end !== undefined) element.style.width = share(Math.min(end, length) - step.seconds);
    element.title = `${seconds(step.seconds)}: ${step.text}`;
    return element;
  };
  const within = steps.filter((step) => step.seconds <= length);
  const bars = within.flatMap((step, index) => {
    const bar = BARS[step.kind];
    const end = bar && within.slice(index + 1).find(({ kind }) => bar.ends.includes(kind));
    return bar ? mark(bar.name, step, end?.seconds ?? length) : [];
  });
  const rows = bars.length ? [["Wait", bars]] : [];
  for (let part = 1; part <= parts; part++) {
    rows.push([`Part ${part}`, within.filter((step) => step.part === part).map((step) => mark(POINTS[step.kind], step))]);
  }
  if (!rows.length || !length) return el("div", "");
  return el(
    "div",
    "lanes",
    ...rows.flatMap(([name, marks]) => [el("span", "", name), el("div", "lane", ...marks)]),
    el("div", "axis", el("span", "", "0"), el("span", "", seconds(length))),
  );
}

function exchangeRow(exchange, name, now) {
  const { id, node, at, outcome, reason, summary, why, fix, steps } = exchange;
  const underWay = outcome === "held" && UNDER_WAY[reason];
  const tone = underWay ? "info" : TONES[outcome];
  const list = () => [el("dl", "", ...steps.flatMap((step) => [el("dt", "", seconds(step.seconds)), el("dd", "", step.text)]))];
  return el(
    "li",
    "",
    el("span", "quiet", clock(at, now)),
    el(
      "div",
      "",
      el("p", "who", foreign(name) || el("code", "", node), pill(tone, underWay || capital(outcome))),
      el("p", "", summary),
      why && el("p", `why ${outcome === "delivered" ? "warn" : tone}`, why),
      fix && el("p", "quiet", fix),
      fold(`${id ?? at}`, count(steps.length, "event"), list),
    ),
    lanes(exchange),
  );
}

function changeRow({ at, summary, fix }, now) {
  return el("li", "change", el("span", "quiet", clock(at, now)), el("div", "", el("p", "quiet", summary, " ", fix)));
}

export function drawTimeline({ exchanges, changes, earlier, names = {}, now }) {
  const entries = [...changes, ...exchanges].sort((a, b) => new Date(a.at) - new Date(b.at)).reverse();
  const row = (entry) => (entry.steps ? exchangeRow(entry, names[entry.node], now) : changeRow(entry, now));
  const rest = entries.slice(ROWS_SHOWN);
  const restRows = () => [
    el("ul", "", ...rest.map(row), earlier && el("li", "more quiet", `The history command lists the day’s other ${count(earlier, "exchange")}.`)),
  ];
  show(
    "timeline",
    !exchanges.length && el("li", "more quiet", "No message from an allowed node in the last 24 hours."),
    ...entries.slice(0, ROWS_SHOWN).map(row),
    rest.length && el("li", "more", fold("timeline", "Earlier", restRows)),
  );
}
