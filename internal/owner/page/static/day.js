import { el, seconds, show, svg } from "./dom.js";

function chart(id, label, scale, marks, columns) {
  const box = { viewBox: `0 0 ${columns} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  const grid = svg("path", { class: "grid", d: [0, 50, 100].map((y) => `M0 ${y}H${columns}`).join("") });
  const labels = (name, texts) => el("div", name, ...texts.map((text) => el("span", "", text)));
  show(id, labels("scale", scale), svg("svg", box, grid, ...marks), labels("axis", ["24 h ago", "12 h ago", "now"]));
}

function drawAir(day) {
  const top = Math.ceil(Math.max(1, ...day.map(({ air }) => air)));
  const bars = day.flatMap(({ air }, x) => {
    const height = Math.max((100 * air) / top, 2);
    return air ? svg("rect", { x: x + 0.12, width: 0.76, y: 100 - height, height }) : [];
  });
  const total = day.reduce((sum, { air }) => sum + air, 0);
  chart("air", `${seconds(total)} on air in the last day`, [top, top / 2, 0].map(seconds), bars, day.length);
}

/** Each mark runs from the half hour's worst signal to its best. */
function drawSignal(day) {
  const heard = day.flatMap(({ snr_low: low, snr_top: top }) => (low === undefined ? [] : [low, top]));
  const reach = 10 * Math.ceil(Math.max(10, ...heard.map(Math.abs)) / 10);
  const y = (snr) => 50 - (50 * snr) / reach;
  const marks = day.flatMap(({ snr_low: low, snr_top: top }, x) =>
    low === undefined ? [] : svg("path", { d: `M${x + 0.5} ${y(low)}V${y(top)}` }),
  );
  const label = heard.length ? `SNR from ${Math.min(...heard)} to ${Math.max(...heard)} dB in the last day` : "No message in the last day";
  chart("signal", label, [reach, 0, -reach].map((snr) => `${snr} dB`), marks, day.length);
}

export function drawDay(day) {
  drawAir(day);
  drawSignal(day);
}
