// The keyboard's focus: it never falls to the body, and never lies under the sheet of an open card.

import { byId } from "./dom.js";

const card = byId("detail");
const FOCUSABLE = "button:not(:disabled), [tabindex], summary";
const nameOf = (item) => item.dataset.id ?? item.textContent;
const isUsable = (item) => item.isConnected && !item.disabled && item.checkVisibility();

// What had the focus last, with the parts of the page around it, and what had it last outside the card.
let last = null;
let outside = null;

function spotOf(item) {
  const around = [];
  for (let part = item.parentElement; part; part = part.parentElement) if (part.id) around.push(part);
  return { item, name: nameOf(item), around };
}

/** The item itself, or the one that was drawn in its place, or else the nearest part that is still there. */
function successorOf({ item, name, around }) {
  if (isUsable(item)) return item;
  const part = around.find(isUsable);
  const same = [...(part?.querySelectorAll(FOCUSABLE) ?? [])].find((each) => nameOf(each) === name);
  return same && isUsable(same) ? same : part;
}

/** Call it after the page has changed. */
export function restoreFocus() {
  const active = document.activeElement;
  if (!last || (active !== document.body && isUsable(active)) || isUsable(last.item)) return;
  const wasInCard = last.around.includes(card);
  const target = successorOf(wasInCard && card.hidden && outside ? outside : last);
  if (!target) return;
  if (!target.matches(FOCUSABLE)) target.setAttribute("tabindex", -1);
  target.focus({ preventScroll: true });
}

/** Scrolls the page if the sheet covers what has the focus. */
export function uncoverFocus() {
  const item = document.activeElement;
  if (card.hidden || card.contains(item) || item === document.body) return;
  if (getComputedStyle(card).position !== "fixed") return;
  const { top, bottom } = item.getBoundingClientRect();
  const covered = bottom - card.getBoundingClientRect().top + 8;
  if (covered > 8 && top > 0) scrollBy(0, Math.min(covered, top));
}

addEventListener("focusin", ({ target }) => {
  if (target.closest("dialog")) return;
  last = spotOf(target);
  if (!card.contains(target)) outside = last;
  uncoverFocus();
});
// A click on the page's background gives the focus up on purpose.
addEventListener("pointerdown", () => (last = null), { capture: true });
addEventListener(
  "click",
  ({ target }) => (last ??= target.closest?.(FOCUSABLE) && spotOf(target.closest(FOCUSABLE))),
  {
    capture: true,
  },
);
new ResizeObserver(uncoverFocus).observe(card);
