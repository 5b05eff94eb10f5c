// The middle of the page shows one of three views: the graph, the map or the growth chart.

import { address, go } from "./address.js";
import { evidence, trails } from "./answer.js";
import { byId } from "./dom.js";
import { isReady, outline } from "./outline.js";
import { hasCue } from "./results.js";

const VIEWS = ["graph", "map", "growth"];

/** Unless the viewer has chosen, a space with a map shows that, except for a cue that has only associations. */
function view() {
  const { hasMap } = outline.data;
  if (VIEWS.includes(address.view) && (hasMap || address.view !== "map")) return address.view;
  return hasMap && (!hasCue() || evidence().length || trails().length) ? "map" : "graph";
}

/** Also shows or hides the view, so that it has its size by the time that it is drawn. */
export function isInView(name) {
  if (!isReady()) return false;
  byId(`${name}-view`).hidden = view() !== name;
  byId(`${name}-tab`).setAttribute("aria-pressed", view() === name);
  byId("map-tab").hidden = !outline.data.hasMap;
  return view() === name;
}

export const sizeOf = (canvas) => [canvas.clientWidth, canvas.clientHeight];

for (const name of VIEWS) byId(`${name}-tab`).addEventListener("click", () => go({ view: name }));
