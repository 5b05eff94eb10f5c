// The drawing of the map, from above: areas, the path, places, objects and what moved.

import { openNode } from "./address.js";
import { boxAround, inside, linear, overlap, roundStep, textWidth } from "./axes.js";
import { classes, fill, roving, svg } from "./dom.js";
import { distance, headOf, pathOf, shortenedWay } from "./routing.js";
import { changeOf, pointOf, shortened } from "./words.js";

const MARGIN = 34;
const LEAST_METRES = 2;
// As the server has it: poses that are further apart aren't joined by a way.
const JUMP_METRES = 5;
const [MAX_CHANGES, MAX_LABELS] = [200, 150];
const GRID_PIXELS = 44;
// Of places. Red, amber and green mean something else on the map.
const HUES = [210, 265, 185, 310, 235, 288];

/** `camera` is {zoom, x, y}: a magnification about the middle, and then a shift in pixels. */
export function drawPlan(canvas, { poses, places, objects, changes: allChanges, marked }, camera) {
  const [width, height, changes] = [canvas.clientWidth, canvas.clientHeight, allChanges.slice(-MAX_CHANGES)];
  const points = [
    ...poses.map(({ pose }) => pose),
    ...places.flatMap(({ position, polygon }) => polygon ?? [position]),
    ...[...objects, ...changes].flatMap(({ position, from_position }) => [
      position,
      from_position ?? position,
    ]),
  ];
  if (!points.length) return fill(canvas);
  const { x, y, perMetre } = scalesFor(points, width, height, camera);
  const at = ([east, north]) => ({ x: x(east), y: y(north) });
  const hue = new Map(places.map(({ label }, rank) => [label, HUES[rank % HUES.length]]));
  const tinted = (shape, label) => {
    if (hue.has(label)) shape.style.setProperty("--kind", `hsl(${hue.get(label)} 70% 70%)`);
    return shape;
  };

  const gone = changes.filter(
    ({ kind, node_id }) => kind === "vanished" && !objects.some((object) => object.node_id === node_id),
  );
  const appeared = new Set(changes.filter(({ kind }) => kind === "appeared").map(({ node_id }) => node_id));
  // Things that wander would bury the map in arrows, so only a marked one has more than its last.
  const allMoves = changes.filter(({ kind, from_position }) => kind === "moved" && from_position);
  const lastMoves = new Map(allMoves.map((move) => [move.node_id, move]));
  const moves = allMoves.filter((move) => marked.has(move.node_id) || lastMoves.get(move.node_id) === move);
  const pins = [
    ...objects.map((item) => ({
      item,
      kind: classes("object entity", appeared.has(item.node_id) && "appeared"),
    })),
    ...gone.map((item) => ({ item, kind: "vanished" })),
    ...places.map((item) => ({ item, kind: "place location" })),
  ]
    .map((pin) => ({ ...pin, ...at(pin.item.position), isMarked: marked.has(pin.item.node_id) }))
    .filter((pin) => inside(boxAround(pin.x, pin.y, 0), width, height));
  placeLabels(pins, new Set(changes.map(({ node_id }) => node_id)), width, height);
  const shapes = pins.map((pin) =>
    pin.item.visit_count === undefined ? pinShape(pin) : tinted(pinShape(pin), pin.item.label),
  );

  const legs = legsOf(poses);
  fill(
    canvas,
    grid(x, y, perMetre, width, height),
    places.map(({ polygon, label, node_id }) => {
      const look = classes("outline", marked.has(node_id) && "marked");
      return polygon && tinted(svg("path", { class: look, d: `${pathOf(polygon.map(at))}z` }), label);
    }),
    legs.map(({ way, location }) => tinted(svg("path", { class: "way", d: pathOf(way.map(at)) }), location)),
    moves.map((change) => moveShape(change, at(change.from_position), at(change.position))),
    [...new Map(poses.map((step) => [step.stream, step])).values()].map(({ pose, stream }) =>
      observerShape(at(pose), pose[2], stream),
    ),
    shapes,
  );
  roving(shapes);
}

/** A metre is as long across as it is down, and y points up. */
function scalesFor(points, width, height, camera) {
  const [across, down] = [0, 1].map((axis) =>
    points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [Infinity, -Infinity],
    ),
  );
  const fit = ([low, high], pixels) => Math.max(1, pixels - 2 * MARGIN) / Math.max(LEAST_METRES, high - low);
  const perMetre = camera.zoom * Math.min(fit(across, width), fit(down, height));
  const scale = ([low, high], middle, sign) =>
    linear((low + high) / 2, (low + high) / 2 + 1, middle, middle + sign * perMetre);
  return { x: scale(across, width / 2 + camera.x, 1), y: scale(down, height / 2 + camera.y, -1), perMetre };
}

function grid(x, y, perMetre, width, height) {
  const step = roundStep(GRID_PIXELS / perMetre);
  const lines = (scale, from, to) =>
    Array.from({ length: Math.ceil(Math.abs(to - from) / (step * perMetre)) }, (_, at) =>
      scale((Math.ceil(scale.invert(from) / step) + at) * step),
    );
  return [
    svg("path", {
      class: "grid",
      d: [
        ...lines(x, 0, width).map((at) => `M${at} 0V${height}`),
        ...lines(y, height, 0).map((at) => `M0 ${at}H${width}`),
      ].join(""),
    }),
    svg("path", { class: "scale-bar", d: `M6 ${height - 10}v4h${step * perMetre}v-4` }),
    svg("text", { x: 12 + step * perMetre, y: height - 5 }, `${Number(step.toPrecision(1))} m`),
  ];
}

/** The path in pieces that each lie in one place. */
function legsOf(poses) {
  const [legs, latest] = [[], new Map()];
  for (const { pose, stream, location } of poses) {
    const leg = latest.get(stream);
    const end = leg?.way.at(-1);
    const isJoined = end && Math.hypot(pose[0] - end[0], pose[1] - end[1]) <= JUMP_METRES;
    if (isJoined) leg.way.push(pose);
    if (isJoined && leg.location === location) continue;
    legs.push({ way: [pose, pose], location });
    latest.set(stream, legs.at(-1));
  }
  return legs;
}

/** Gives a `label` box to each pin that has a free spot beside it. The rest get theirs as the map is magnified. */
function placeLabels(pins, changed, width, height) {
  const taken = pins.map(({ x, y }) => boxAround(x, y, 5));
  const weight = ({ isMarked, item }) =>
    4 * isMarked + 2 * changed.has(item.node_id) + ("visit_count" in item);
  for (const pin of pins.toSorted((a, b) => weight(b) - weight(a)).slice(0, MAX_LABELS)) {
    pin.text = shortened(pin.item.label, 24) + (pin.kind === "vanished" ? " (gone)" : "");
    const half = textWidth(pin.text, 11.5, 600) / 2 + 1;
    const sides = [
      [0, -16],
      [0, 16],
      [half + 9, 0],
      [-half - 9, 0],
      [half, -16],
      [-half, -16],
      [half, 16],
      [-half, 16],
    ];
    const spots = sides.map(([across, down]) => boxAround(pin.x + across, pin.y + down, half, 7));
    pin.label = spots.find(
      (box) => inside(box, width, height) && !taken.some((other) => overlap(box, other)),
    );
    if (pin.label) taken.push(pin.label);
  }
}

function pinShape({ item, kind, x, y, label, text, isMarked }) {
  const name =
    kind === "vanished" ? `${item.label} ${changeOf(item)}` : `${item.label} at ${pointOf(item.position)}`;
  const marks = { vanished: "M-4 -4l8 8m0 -8l-8 8", "place location": "M0 -5l5 5l-5 5l-5 -5z" };
  return svg(
    "g",
    {
      class: classes("pin", kind, isMarked && "marked"),
      transform: `translate(${x} ${y})`,
      role: "button",
      "aria-label": name,
      "data-id": item.node_id,
      click: () => openNode(item.node_id),
    },
    svg("title", {}, name),
    svg("circle", { class: "ring", r: 8 }),
    kind in marks ? svg("path", { class: "core", d: marks[kind] }) : svg("circle", { class: "core", r: 4.5 }),
    label && svg("text", { x: (label.left + label.right) / 2 - x, y: label.bottom - 3 - y }, text),
  );
}

/** It bows, so that it doesn't lie along a row of objects. */
function moveShape(change, from, to) {
  const length = distance(from, to);
  if (length < 12) return svg("circle", { class: "moved-from", cx: from.x, cy: from.y, r: 3.5 });
  const bow = Math.min(0.2, 40 / length) * (to.x < from.x ? -1 : 1);
  const arc = Array.from({ length: 21 }, (_, at) => at / 20).map((share) => {
    const aside = 4 * bow * share * (1 - share);
    return {
      x: from.x + share * (to.x - from.x) + aside * (to.y - from.y),
      y: from.y + share * (to.y - from.y) - aside * (to.x - from.x),
    };
  });
  const way = shortenedWay(arc.toReversed(), 7).toReversed();
  return svg(
    "g",
    { class: "move", "data-id": change.node_id },
    svg("title", {}, `${change.label} ${changeOf(change)}`),
    svg("path", { class: "move-line", d: pathOf(way) }),
    svg("path", { class: "trail-head", d: headOf(way, 8) }),
    svg("circle", { class: "moved-from", cx: from.x, cy: from.y, r: 3.5 }),
  );
}

function observerShape({ x, y }, yaw, stream) {
  const transform = `translate(${x} ${y}) rotate(${(-yaw * 180) / Math.PI})`;
  return svg(
    "path",
    { class: "observer", d: "M8 0l-13 6l3 -6l-3 -6z", transform },
    svg("title", {}, `The last pose of “${stream}” in this period`),
  );
}
