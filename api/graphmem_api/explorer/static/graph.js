// The drawing of a neighbourhood, lit by activation, with one path traced over it.

import { boxAround, inside, overlap, textWidth } from "./axes.js";
import { dateOf, hourOf, timeOf } from "./clock.js";
import { classes, fill, roving, svg } from "./dom.js";
import { layOut } from "./layout.js";
import { gentleWay, headOf, isClear, lengthOfWay, pathOf, shortenedWay, wayAround } from "./routing.js";
import { counted, shortened } from "./words.js";

const EDGES_PER_NODE = 2;
const LINE_HEIGHT = 14;
const LINE_LENGTH = 20;
// Nodes with their captions take at most this share of the picture, and lines keep this far from them.
const FULLNESS = 0.46;
const CLEARANCE = 5;
const LEAST_ARROW = 24;
// An edge on a path needs room for an arrow and a name.
const PATH_LINK = { length: 1.4, across: 150 };
const PLAIN_LINK = { length: 1, across: 0 };
// Where every pair is joined, these say least about the picture's shape.
const WEAK_EDGES = new Set(["co_occurs", "followed_by", "next"]);

const pair = (a, b) => JSON.stringify(a < b ? [a, b] : [b, a]);
const hopsOf = (ids) => ids.slice(1).map((id, at) => [ids[at], id]);

/**
 * `scene` is {nodes, edges, paths, light, traced}. Its nodes come in order of importance, and those that there is no
 * room for are left out. `light` maps ids to 0–1, or is null to light all alike. `traced` lists the ways that get
 * arrows, each {node_ids, links}.
 * Returns how many nodes were drawn.
 */
export function drawGraph(canvas, scene, open) {
  const { width, height } = canvas.getBoundingClientRect();
  const traced = [...new Set((scene.traced ?? []).flatMap(({ node_ids }) => node_ids))];
  const isTraced = ({ node_id }) => traced.includes(node_id);
  // The picture stays as it is when another path is traced, unless that path isn't in it.
  let { boxes, edges } = fitted(scene, scene.nodes, 1, width, height);
  if (boxes.filter(({ node }) => isTraced(node)).length < scene.nodes.filter(isTraced).length) {
    ({ boxes, edges } = fitted(
      scene,
      scene.nodes.toSorted((a, b) => isTraced(b) - isTraced(a)),
      traced.length,
      width,
      height,
    ));
  }

  const byId = new Map(boxes.map((box) => [box.id, box]));
  const isInView = ({ x, y }) => inside(boxAround(x, y, 1), width, height);
  const ways = new Map();
  for (const { source_id, target_id, lit } of edges) {
    ways.set(
      pair(source_id, target_id),
      wayBetween(byId.get(source_id), byId.get(target_id), boxes, isInView, lit ? "lit" : "plain"),
    );
  }
  // A node with no line at all would look unconnected.
  const isJoined = (id) =>
    edges.some(
      (edge) =>
        [edge.source_id, edge.target_id].includes(id) && ways.get(pair(edge.source_id, edge.target_id)),
    );
  for (const { source_id: from, target_id: to } of edges) {
    if (!isJoined(from) || !isJoined(to))
      ways.set(pair(from, to), wayBetween(byId.get(from), byId.get(to), boxes, isInView, "lit"));
  }
  const links = new Map(
    (scene.traced ?? []).flatMap(({ node_ids, links }) =>
      hopsOf(node_ids).map((hop, step) => [pair(...hop), [hop, links[step]]]),
    ),
  );
  const [hops, names] = [
    [...links.values()].map(([hop]) => hop.map((id) => byId.get(id))),
    [...links.values()],
  ];
  const arrows = hops.map(
    ([from, to]) => from && to && from !== to && wayBetween(from, to, boxes, isInView, "arrow"),
  );
  for (const key of links.keys()) ways.delete(key);

  const cues = new Set(scene.cues ?? scene.paths.map((path) => path[0]));
  const shapes = boxes.map((box) => nodeShape(box, cues.has(box.id), traced.includes(box.id), open));
  const taken = boxes.flatMap((box) => partsOf(box, 2));
  const name = (way, step) => arrowName(way, names[step][1], taken, arrows.filter(Boolean), width, height);
  fill(
    canvas,
    edges.map((edge) => edgeShape(ways.get(pair(edge.source_id, edge.target_id)), edge)),
    arrows.map((way, step) => way && [arrowShape(way, ...hops[step]), name(way, step)]),
    shapes,
  );
  roving(shapes);
  return boxes.length;
}

/** Lays out as many of the first nodes as fit without touching, and at least `least`. */
function fitted(scene, nodes, least, width, height) {
  // Without a recall, the one path is the opened node, and every edge at it is drawn.
  const spokes = ([centre]) => nodes.map((node) => [centre, node.node_id]);
  const onPaths = new Set(scene.paths.flatMap(scene.light ? hopsOf : spokes).map((hop) => pair(...hop)));
  let room = FULLNESS * width * height;
  const boxes = nodes
    .map((node) => boxOf(node, scene.light))
    .filter((box, at) => (room -= box.width * (box.above + box.below)) > 0 || at < least);
  for (; ; boxes.pop()) {
    const at = new Map(boxes.map((box, position) => [box.id, position]));
    const edges = legibleEdges(
      scene.edges.filter((edge) => at.has(edge.source_id) && at.has(edge.target_id)),
      onPaths,
    );
    // Evidence may join two nodes that no edge does.
    const unjoined = (scene.traced ?? [])
      .flatMap(({ node_ids }) => hopsOf(node_ids))
      .filter((hop) => hop.every((id) => at.has(id)))
      .filter((hop) => !edges.some((edge) => pair(edge.source_id, edge.target_id) === pair(...hop)))
      .map(([source_id, target_id]) => ({ source_id, target_id, lit: true }));
    const links = [...edges, ...unjoined].map((edge) => ({
      from: at.get(edge.source_id),
      to: at.get(edge.target_id),
      ...(edge.lit && scene.light ? PATH_LINK : PLAIN_LINK),
    }));
    if (layOut(boxes, links, width, height) || boxes.length <= least) return { boxes, edges };
  }
}

function boxOf(node, light) {
  const level = light?.get(node.node_id);
  const dim = Boolean(light) && level === undefined;
  const radius = dim ? 5 : light ? 6 + 7 * level : Math.min(13, 3 + 1.3 * Math.log2(1 + node.degree));
  const lines = captionOf(node);
  const captionWidth = Math.max(...lines.map((line) => textWidth(line, 12, 600)));
  const width = Math.max(2 * radius + 8, captionWidth) + 16;
  return {
    id: node.node_id,
    node,
    level,
    dim,
    radius,
    lines,
    captionWidth,
    width,
    above: radius + 9,
    below: radius + 14 + LINE_HEIGHT * lines.length,
  };
}

/** The boxes of a node's disc and of its caption. */
function partsOf({ x, y, radius, lines, captionWidth }, margin) {
  const half = (LINE_HEIGHT * lines.length) / 2;
  return [
    boxAround(x, y, radius + margin),
    boxAround(x, y + radius + 7 + half, captionWidth / 2 + margin, half + margin),
  ];
}

function captionOf({ node_type, label, time }) {
  if (node_type === "episode") return [dateOf(timeOf(time)), hourOf(timeOf(time))];
  const text = [...shortened(label, 400)];
  if (text.length <= LINE_LENGTH) return [text.join("")];
  const space = text.lastIndexOf(" ", LINE_LENGTH);
  const cut = space > LINE_LENGTH / 3 ? space : LINE_LENGTH;
  const [first, rest] = [text.slice(0, cut).join(""), text.slice(cut).join("").trim()];
  // Names that start alike differ at their ends, while a sentence is known by its start.
  const isName = ["location", "entity"].includes(node_type) && text.length - cut > LINE_LENGTH + 2;
  return [
    first,
    isName
      ? `…${text
          .slice(1 - LINE_LENGTH)
          .join("")
          .trimStart()}`
      : shortened(rest, LINE_LENGTH + 2),
  ];
}

/** The edges on paths, and each node's strongest few, one for each pair. All of them would be a tangle. */
function legibleEdges(edges, onPaths) {
  const strength = (edge) => edge.weight * (WEAK_EDGES.has(edge.edge_type) ? 0.01 : 1);
  const kept = new Map();
  const drawn = new Map();
  for (const edge of edges.toSorted((a, b) => strength(b) - strength(a))) {
    const ends = [edge.source_id, edge.target_id];
    const key = pair(...ends);
    const wanted = WEAK_EDGES.has(edge.edge_type) ? 1 : EDGES_PER_NODE;
    if (kept.has(key) || ends[0] === ends[1]) continue;
    if (!onPaths.has(key) && ends.every((id) => (drawn.get(id) ?? 0) >= wanted)) continue;
    kept.set(key, { ...edge, lit: onPaths.has(key) });
    for (const id of ends) drawn.set(id, (drawn.get(id) ?? 0) + 1);
  }
  return [...kept.values()];
}

/**
 * It never touches a third node. A "plain" edge is left out rather than led round corners, as a "lit" one is.
 * An "arrow" also keeps off the captions of its own ends, where it can.
 */
function wayBetween(from, to, boxes, isInView, kind) {
  const others = boxes.filter((box) => box !== from && box !== to).flatMap((box) => partsOf(box, CLEARANCE));
  const all = [...others, partsOf(from, 1)[1], partsOf(to, 1)[1]];
  const tries = [
    kind === "arrow" && [gentleWay, all],
    [gentleWay, others],
    kind !== "plain" && [wayAround, others],
  ].filter(Boolean);
  return tries.reduce((way, [find, avoided]) => way ?? find(from, to, avoided, isInView), undefined);
}

function edgeShape(way, edge) {
  const width = Math.min(3, 0.9 + Math.log10(1 + edge.weight));
  const ends = { "data-from": edge.source_id, "data-to": edge.target_id };
  const title = svg("title", {}, `${edge.edge_type.toUpperCase()}, weight ${edge.weight}`);
  return (
    way &&
    svg(
      "path",
      { class: classes("edge", edge.lit && "lit"), d: pathOf(way), "stroke-width": width, ...ends },
      title,
    )
  );
}

function nodeShape({ id, node, level, dim, radius, lines, x, y }, isCue, isTraced, open) {
  const name = `${node.node_type}: ${shortened(node.label, 200)}`;
  const kinds = classes("node", node.node_type, dim && "dim", isCue && "cue", isTraced && "on-trail");
  return svg(
    "g",
    {
      class: kinds,
      transform: `translate(${x} ${y})`,
      role: "button",
      "aria-label": name,
      "data-id": id,
      click: () => open(id),
    },
    svg("title", {}, `${name} (${counted(node.degree, "edge")})`),
    level > 0 && svg("circle", { class: "glow", r: radius + 6 * level, opacity: 0.15 + 0.5 * level }),
    svg("circle", { class: "ring", r: radius + 4 }),
    svg("circle", { class: "core", r: radius }),
    lines.map((line, row) => svg("text", { y: radius + 4 + LINE_HEIGHT * (row + 1) }, line)),
  );
}

/** The arrow shows the way that activation went, which may be against the edge. */
function arrowShape(way, from, to) {
  const length = lengthOfWay(way);
  // It begins or ends beyond a caption that it would run through, if that leaves enough of it.
  const clear = (outwards, box) => {
    const caption = partsOf(box, 1)[1];
    const covered = Array.from({ length: length / 2 }, (_, at) => at).findLast((at) => {
      const [{ x, y }] = shortenedWay(outwards, at);
      return overlap(boxAround(x, y, 1), caption);
    });
    return Math.max(box.radius + 5, covered < (length - LEAST_ARROW) / 2 ? covered : 0);
  };
  const [start, end] = [clear(way, from), clear(way.toReversed(), to)];
  const trimmed = (extra) => shortenedWay(shortenedWay(way, start).toReversed(), end + extra).toReversed();
  return [
    svg("path", { class: "trail", d: pathOf(trimmed(7)), "data-from": from.id, "data-to": to.id }),
    svg("path", { class: "trail-head", d: headOf(trimmed(1)) }),
  ];
}

/** The edge's type, near the arrow's middle, if there is a free spot. It is added to `taken`. */
function arrowName(way, edgeType, taken, arrows, width, height) {
  const text = edgeType.toUpperCase();
  const half = textWidth(text, 10, 600) / 2 + 2;
  const length = lengthOfWay(way);
  const beside = [
    [0, -10],
    [0, 10],
    [half + 4, 0],
    [-half - 4, 0],
    [half, -10],
    [-half, -10],
    [half, 10],
    [-half, 10],
    [0, -20],
    [0, 20],
  ];
  const spots = [0.5, 0.4, 0.6, 0.3, 0.7].flatMap((share) => {
    const [{ x, y }] = shortenedWay(way, share * length);
    return beside.map(([across, down]) => boxAround(x + across, y + down, half, 7));
  });
  const spot = spots.find(
    (box) =>
      inside(box, width, height) &&
      !taken.some((other) => overlap(box, other)) &&
      arrows.every((arrow) => isClear(arrow, [box])),
  );
  if (!spot) return null;
  taken.push(spot);
  return svg("text", { class: "trail-name", x: spot.left + half, y: spot.bottom - 3.5 }, text);
}
