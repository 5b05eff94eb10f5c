// Lists that start short and open further. They are known by name, so a refresh leaves them as far open.

import { button, dot, fill, html, quiet } from "./dom.js";
import { updatePanels } from "./panel.js";
import { number, shortened, stored } from "./words.js";

const LEAST_STEP = 30;
const lengths = new Map();
const depths = new Map();
const unfolded = new Set();

/** How many items to ask the server for. A panel that loads by it has `deepenings` in its detail. */
export const depthOf = (name, first) => first * 4 ** (depths.get(name) ?? 0);
export const deepenings = (name) => depths.get(name) ?? 0;

export function deepen(name) {
  depths.set(name, deepenings(name) + 1);
  updatePanels();
}

/**
 * Shows the `first` of `items`, or with `fromEnd` the last, and a button for more.
 * `row` is given an item, and the one above it. `further` is called for what the server has beyond `items`.
 */
export function more(name, items, row, { first = 6, fromEnd = false, further = null, style = "rows" } = {}) {
  const list = html("div", { class: style });
  const draw = () => {
    const length = Math.max(first, lengths.get(name) ?? 0);
    const shown = fromEnd ? items.slice(-length) : items.slice(0, length);
    const hidden = items.length - shown.length;
    const open = () => {
      lengths.set(name, length + Math.max(LEAST_STEP, length));
      if (!hidden) return further();
      draw();
      list
        .querySelectorAll(":scope > button, :scope > a")
        [fromEnd ? 0 : length]?.focus({ preventScroll: true });
      list.dispatchEvent(new Event("opened", { bubbles: true }));
    };
    const text = !hidden
      ? "Look further"
      : fromEnd
        ? `${number(hidden)} earlier`
        : `and ${number(hidden)} more`;
    const opener =
      (hidden > 0 || further) && button(text, open, { class: "more", "data-id": `more ${name}` });
    return fill(
      list,
      fromEnd && opener,
      shown.map((item, at) => row(item, shown[at - 1])),
      !fromEnd && opener,
    );
  };
  return draw();
}

/** `build` gives the content, and is called only once it is opened. */
export function folded(name, title, build) {
  const content = html("div", {}, unfolded.has(name) && build());
  const toggle = ({ target }) => {
    unfolded[target.open ? "add" : "delete"](name);
    if (target.open && !content.hasChildNodes()) fill(content, build());
  };
  return html(
    "details",
    { toggle, open: unfolded.has(name) ? "" : null },
    html("summary", {}, title),
    content,
  );
}

export function chip(kind, label, click, remark) {
  const text = [dot(kind), shortened(label, 80), remark != null && html("em", {}, stored(remark))];
  return button(text, click, { class: "chip", title: shortened(label, 400) });
}

/** A line of a list, with a quieter one below it. It is a button if there is something to `click`. */
export function entry(kind, text, remark, click, attributes = {}) {
  const content = [dot(kind), html("span", { class: "text" }, text), remark && quiet(remark)];
  return click
    ? button(content, click, { class: "entry", ...attributes })
    : html("div", { class: "entry", ...attributes }, content);
}
