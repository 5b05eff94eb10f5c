// The drawing of a neighbourhood, lit by activation, with one path traced over it.

import { momentOf } from "./clock.js";
import { counted, fill, keepingFocus, roving, shortened, svg } from "./dom.js";
import { layOut } from "./layout.js";

const EDGES_PER_NODE = 2;
const LINE_HEIGHT = 14;
const LINE_LENGTH = 22;
const CHARACTER_WIDTH = 6.6;
// An edge on a path needs room for an arrow and a name.
const PATH_LINK = { length: 1.4, across: 150 };
const PLAIN_LINK = { length: 1, across: 0 };
// Where every pair is joined, these say least about the picture's shape.
const WEAK_EDGES = new Set(["co_occurs", "followed_by", "next"]);

const pair = (a, b) => JSON.stringify(a < b ? [a, b] : [b, a]);
const hopsOf = (ids) => ids.slice(1).map((id, at) => [ids[at], id]);

/**
 * `scene` is {nodes, edges, paths, light}, where `light` maps ids to 0–1, or is null to light all alike.
 * Returns a function that traces a recall's path, or marks a single node.
 */
export function drawGraph(canvas, scene, open) {
  // Without a recall, the one path is the opened node, and every edge at it is drawn.
  const spokes = ([centre]) => scene.nodes.map((node) => [centre, node.node_id]);
  const onPaths = new Set(scene.paths.flatMap(scene.light ? hopsOf : spokes).map((hop) => pair(...hop)));
  const cues = new Set(scene.paths.map((path) => path[0]));
  const boxes = scene.nodes.map((node) => boxOf(node, scene.light));
  const at = new Map(boxes.map((box, position) => [box.id, position]));
  const edges = legibleEdges(scene.edges, onPaths);
  const links = edges.map((edge) => ({ from: at.get(edge.source_id), to: at.get(edge.target_id), ...(edge.lit && scene.light ? PATH_LINK : PLAIN_LINK) }));
  layOut(boxes, links, canvas.clientWidth, canvas.clientHeight);

  const trail = svg("g");
  const shapes = boxes.map((box) => nodeShape(box, cues.has(box.id), open));
  const lines = links.map(({ from, to }, position) => edgeShape(boxes[from], boxes[to], edges[position]));
  keepingFocus(canvas, () => {
    fill(canvas, lines, trail, shapes);
    roving(shapes);
  });

  return (ids, edgeTypes = []) => {
    shapes.forEach((shape) => shape.classList.toggle("on-trail", ids.includes(shape.dataset.id)));
    const hops = hopsOf(ids).map((hop) => hop.map((id) => boxes[at.get(id)]));
    fill(trail, hops.map(([from, to], step) => from && to && trailShape(from, to, edgeTypes[step] ?? "")));
  };
}

function boxOf(node, light) {
  const level = light?.get(node.node_id);
  const dim = Boolean(light) && level === undefined;
  const radius = dim ? 5 : light ? 6 + 8 * level : Math.min(15, 3 + 1.4 * Math.log2(1 + node.degree));
  const lines = captionOf(node);
  const width = Math.max(2 * radius, CHARACTER_WIDTH * Math.max(...lines.map((line) => line.length))) + 16;
  return { id: node.node_id, node, level, dim, radius, lines, width, above: radius + 9, below: radius + 10 + LINE_HEIGHT * lines.length };
}

function captionOf({ node_type, label, time }) {
  if (node_type === "episode") return [momentOf(time)];
  const text = shortened(label, 2 * LINE_LENGTH - 4);
  if (text.length <= LINE_LENGTH) return [text];
  const cut = text.lastIndexOf(" ", LINE_LENGTH);
  return cut > 0 ? [text.slice(0, cut), shortened(text.slice(cut + 1), LINE_LENGTH)] : [shortened(text, LINE_LENGTH)];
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

function edgeShape(from, to, edge) {
  const width = Math.min(3, 0.9 + Math.log10(1 + edge.weight));
  return svg(
    "path",
    { class: edge.lit ? "edge lit" : "edge", d: `M${from.x} ${from.y}L${to.x} ${to.y}`, "stroke-width": width },
    svg("title", {}, `${edge.edge_type.toUpperCase()}, weight ${edge.weight}`),
  );
}

function nodeShape({ id, node, level, dim, radius, lines, x, y }, isCue, open) {
  const name = `${node.node_type}: ${shortened(node.label, 200)}`;
  const classes = ["node", node.node_type, dim && "dim", isCue && "cue"].filter(Boolean).join(" ");
  return svg(
    "g",
    { class: classes, transform: `translate(${x} ${y})`, role: "button", "aria-label": name, "data-id": id, click: () => open(id) },
    svg("title", {}, `${name} (${counted(node.degree, "edge")})`),
    level > 0 && svg("circle", { class: "glow", r: radius + 9 * level, opacity: 0.15 + 0.5 * level }),
    svg("circle", { class: "ring", r: radius + 4 }),
    svg("circle", { class: "core", r: radius }),
    lines.map((line, row) => svg("text", { y: radius + 4 + LINE_HEIGHT * (row + 1) }, line)),
  );
}

/** The arrow shows the way that activation went, which may be against the edge. */
function trailShape(from, to, edgeType) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const angle = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const [start, end] = [from.radius + 5, length - to.radius - 6];
  const upright = Math.abs(angle) > 90 ? 180 : 0;
  return svg(
    "g",
    { transform: `translate(${from.x} ${from.y}) rotate(${angle})` },
    svg("path", { class: "trail", d: `M${start} 0H${end - 6}` }),
    svg("path", { class: "trail-head", d: `M${end} 0l-10 -5v10z` }),
    svg("text", { class: "trail-name", y: -7, transform: `translate(${(start + end - 8) / 2} 0) rotate(${upright})` }, edgeType.toUpperCase()),
  );
}
