// Numbers, lengths of time and long texts, as the page words them.

export const number = (value) => value.toLocaleString("en");
export const plural = (count, noun) => (count === 1 ? noun : noun.replace(/ty$/, "tie") + "s");
export const counted = (count, noun) => `${number(count)} ${plural(count, noun)}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** A stored value, with all its digits. */
export const stored = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

/** A figure that was worked out, such as a mean, without the noise in its last digits. */
export const derived = (value) =>
  String(Number(Math.abs(value) < 1 ? value.toPrecision(4) : value.toFixed(3)));

export const withUnit = (figure, unit) =>
  !unit ? figure : unit === "%" ? `${figure}%` : `${figure} ${unit}`;

export const pointOf = (position) => `(${position.map((metres) => metres.toFixed(2)).join(", ")})`;

/** In its two largest units. */
export function lengthOf(seconds) {
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const [large, name, small, smallName] =
    seconds < 3_600
      ? [60, "min", 1, "s"]
      : seconds < 172_800
        ? [3_600, "h", 60, "min"]
        : [86_400, "days", 3_600, "h"];
  const rounded = Math.round(seconds / small) * small;
  return `${Math.floor(rounded / large)} ${name}${rounded % large ? ` ${(rounded % large) / small} ${smallName}` : ""}`;
}

export function shortened(text, length) {
  const characters = [...text.slice(0, 4 * length).replace(/\s+/g, " ")];
  return characters.length > length
    ? characters
        .slice(0, length - 1)
        .join("")
        .trimEnd() + "…"
    : characters.join("");
}

/** A frame or an episode goes by its place, or else by who or what is in it. */
export function titleOf({ location_label, entities }) {
  const names = entities
    .slice(0, 2)
    .map(({ label }) => label)
    .join(entities.length > 2 ? ", " : " and ");
  return location_label ?? (entities.length > 2 ? `${names} and others` : names || "No place");
}

export function changeOf({ kind, before, after, position, from_position }) {
  const [from, to] = [
    [before, from_position],
    [after, position],
  ].map(([place, point]) => (point && (!place || before === after) ? pointOf(point) : place));
  if (kind === "changed_state") return after ? `became ${after}` : `stopped being ${before}`;
  return [
    kind,
    kind !== "appeared" && from && `from ${from}`,
    kind !== "vanished" && to && `${kind === "moved" ? "to" : after ? "in" : "at"} ${to}`,
  ]
    .filter(Boolean)
    .join(" ");
}
