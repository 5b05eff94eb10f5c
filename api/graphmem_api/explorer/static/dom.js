// Building the page. Strings only ever become text nodes or attribute values, never markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces the children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const classes = (...names) => names.filter(Boolean).join(" ");
export const quiet = (...text) => html("p", { class: "quiet" }, text);
export const dot = (kind) => html("span", { class: `dot ${kind}` });
export const button = (text, click, attributes = {}) =>
  html("button", { type: "button", click, ...attributes }, text);
export const titled = (title, ...content) =>
  html("section", { "aria-label": title }, html("h3", {}, title), content);

/** Makes `items` one stop of the Tab key, with arrow keys inside it. Enter and Space click. */
export function roving(items, start = 0, onMove = () => {}) {
  items.forEach((item, at) => {
    item.setAttribute("tabindex", at === start ? 0 : -1);
    item.onfocus = () => items.forEach((other) => other.setAttribute("tabindex", other === item ? 0 : -1));
    item.onkeydown = (event) => {
      const moves = {
        ArrowLeft: at - 1,
        ArrowUp: at - 1,
        ArrowRight: at + 1,
        ArrowDown: at + 1,
        Home: 0,
        End: items.length - 1,
      };
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in moves) {
        const next = items[moves[event.key]];
        next?.focus();
        if (next) onMove(next);
      } else if (event.key === "Enter" || event.key === " ") item.dispatchEvent(new Event("click"));
      else return;
      event.preventDefault();
    };
  });
}

/** Runs `build`, which fills `element` anew, and gives the focus back to the item that had it. */
export function keepingFocus(element, build) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  build();
  if (!focused || focused.isConnected) return;
  const nameOf = (item) => item.dataset.id ?? item.textContent;
  [...element.querySelectorAll("button, [tabindex]")]
    .find((item) => nameOf(item) === nameOf(focused))
    ?.focus({ preventScroll: true });
}
