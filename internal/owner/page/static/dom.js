/** Children that are strings become text, never markup. Those that are falsy are left out. */
export function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Replaces only the children that changed, so that a selection in the others lasts. */
export function show(id, ...children) {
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
export const foreign = (text) => text && el("bdi", "", text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD"));
export const pill = (tone, text) => el("span", `pill ${tone}`, text);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function seconds(number) {
  if (number >= 7200) return `${Math.floor(number / 3600)} h`;
  if (number >= 600) return `${Math.floor(number / 60)} min`;
  return `${Number(number.toFixed(number < 1 ? 2 : number < 100 ? 1 : 0))} s`;
}

/** A time, with its day unless that is today, as the gateway's own sentences give it. */
export function clock(time, now) {
  const [at, today] = [new Date(time), new Date(now).toDateString()];
  return `${at.toDateString() === today ? "" : at.toDateString().slice(0, 4)}${at.toTimeString().slice(0, 5)}`;
}

const opened = new Set();

/** A fold that stays as the reader left it when it is drawn again. Its content is made only once it is open. */
export function fold(key, title, content) {
  const details = el("details", "", el("summary", "", title));
  details.dataset.key = key;
  details.open = opened.has(key);
  if (details.open) details.append(...content());
  details.addEventListener("toggle", () => {
    opened[details.open ? "add" : "delete"](key);
    if (details.open && details.children.length === 1) details.append(...content());
  });
  return details;
}

export function ago(time, now) {
  const minutes = Math.floor((new Date(now) - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  return minutes < 120 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
}

export function meter(share, tone = "") {
  const fill = el("span", tone);
  fill.style.width = `${Math.min(share, 1) * 100}%`;
  return el("div", "meter", fill);
}
