// What the side panels say about a frame, an episode, a node and a day's oddities.

import { hourOf, periodOf, wall } from "./clock.js";
import { counted, dot, html, quiet, shortened } from "./dom.js";

const MAX_CHIPS = 12;
export const MAX_ODDITIES = 8;
const REASONS = new Map([
  ["location_change", "the observer moved to another place"],
  ["new_activity", "another activity began in the same place"],
  ["silence", "nothing was observed for a long time"],
  ["time_jump", "an observation came from much earlier"],
  ["step_limit", "the frame reached its limit of steps"],
  ["surprise", "something surprising happened"],
  ["manual", "freeze() was called"],
  ["stored", "the caller stored it whole"],
]);

const button = (text, click) => html("button", { type: "button", click }, text);

/** Of a frame or an episode. */
export const placeOf = (item) => item.location_label ?? "No place";

export function chip(kind, label, click, state) {
  const attributes = { type: "button", class: "chip", title: shortened(label, 200), click };
  return html("button", attributes, dot(kind), shortened(label, 60), state != null && html("em", {}, String(state)));
}

function chips(groups, open) {
  const items = groups.flatMap(([kind, items]) => items.map((item) => [kind, item]));
  return html(
    "div",
    { class: "chips" },
    items.slice(0, MAX_CHIPS).map(([kind, item]) => chip(kind, item.label, () => open(item.node_id), item.state)),
    items.length > MAX_CHIPS && quiet(`and ${items.length - MAX_CHIPS} more`),
  );
}

/** Of a frame or an episode. */
function contents(item, open) {
  return [
    html("p", { class: "lead" }, placeOf(item)),
    quiet(`${periodOf(item)} · ${counted(item.step_count, "step")}`),
    chips([["entity", item.entities], ["event", item.events]], open),
  ];
}

export function frameCard(frame, open, recall) {
  if (!frame) return quiet("No frame is open. The next observation starts one.");
  return [contents(frame, open), button("What is this like?", () => recall(frame))];
}

export function episodeCard(episode, open, recall) {
  const reason = episode.boundary_reason;
  const because = REASONS.has(reason) && `: ${REASONS.get(reason)}`;
  const [place, period, items] = contents(episode, open);
  return [
    place,
    period,
    html("p", { class: "reason" }, "Ended by ", html("b", {}, reason), because, "."),
    items,
    episode.missing.length > 0 && [html("h3", {}, "Expected, but missing"), chips([["entity", episode.missing]], open)],
    quiet(`Surprise ${episode.surprise.toFixed(2)} · stream ${episode.stream}`),
    button("What is this like?", () => recall(episode)),
  ];
}

export function nodeCard(node) {
  const { text, ...properties } = node.properties;
  const shown = Object.entries({ id: node.node_id, ...properties }).filter(([, value]) => value !== null && value.length !== 0);
  const isProse = node.node_type === "note";
  if (!isProse && text !== undefined) shown.push(["text", text]);
  return [
    html("p", { class: isProse ? "prose" : "lead" }, isProse ? (text ?? node.label) : node.label),
    html("dl", {}, shown.map(([name, value]) => [html("dt", {}, name), html("dd", {}, valueText(value))])),
  ];
}

function valueText(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  return shortened(typeof value === "string" ? value : JSON.stringify(value), 200);
}

export function oddityCards({ items, warning }) {
  if (!items.length) return quiet(warning ?? "Nothing stood out on this day.");
  return [
    items.slice(0, MAX_ODDITIES).map((oddity) =>
      html("div", { class: "oddity" }, html("b", {}, `${hourOf(wall(oddity.time))}  ${oddity.label}`), html("p", {}, oddity.reason)),
    ),
    items.length > MAX_ODDITIES && quiet(`and ${items.length - MAX_ODDITIES} less unusual`),
  ];
}
