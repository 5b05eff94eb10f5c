// Ways from one node to another that keep clear of boxes {left, top, right, bottom}. A way is a list of {x, y}.

const BENDS = [0, 24, -24, 48, -48, 80, -80, 120, -120];
const CURVE_POINTS = 16;
const CORNER_PIXELS = 12;

export const distance = (a, b) => Math.hypot(b.x - a.x, b.y - a.y);
export const lengthOfWay = (way) =>
  way.slice(1).reduce((sum, point, at) => sum + distance(way[at], point), 0);

/** By Liang and Barsky's clipping. */
function crosses(a, b, box) {
  if (
    Math.max(a.x, b.x) <= box.left ||
    Math.min(a.x, b.x) >= box.right ||
    Math.max(a.y, b.y) <= box.top ||
    Math.min(a.y, b.y) >= box.bottom
  )
    return false;
  let [enters, leaves] = [0, 1];
  for (const [from, step, low, high] of [
    [a.x, b.x - a.x, box.left, box.right],
    [a.y, b.y - a.y, box.top, box.bottom],
  ]) {
    const ends = [(low - from) / (step || 1e-9), (high - from) / (step || 1e-9)];
    [enters, leaves] = [Math.max(enters, Math.min(...ends)), Math.min(leaves, Math.max(...ends))];
  }
  return enters < leaves;
}

export const isClear = (way, boxes) =>
  way.every((point, at) => !at || !boxes.some((box) => crosses(way[at - 1], point, box)));

function curve(a, b, bend) {
  const [across, down] = [(b.y - a.y) / distance(a, b), (a.x - b.x) / distance(a, b)];
  return Array.from({ length: CURVE_POINTS + 1 }, (_, at) => {
    const share = at / CURVE_POINTS;
    const aside = 2 * bend * share * (1 - share);
    return { x: a.x + share * (b.x - a.x) + aside * across, y: a.y + share * (b.y - a.y) + aside * down };
  });
}

/** The straightest curve that is clear and whose points all pass `isInView`, if there is one. */
export function gentleWay(a, b, boxes, isInView) {
  for (const bend of BENDS) {
    const way = bend ? curve(a, b, bend) : [a, b];
    if (way.every(isInView) && isClear(way, boxes)) return way;
  }
}

/** The shortest way round the boxes' corners, by Dijkstra's algorithm, if there is one. */
export function wayAround(a, b, boxes, isInView) {
  const corners = boxes.flatMap(({ left, top, right, bottom }) =>
    [left - 1, right + 1].flatMap((x) => [top - 1, bottom + 1].map((y) => ({ x, y }))),
  );
  const open = [a, ...corners.filter(isInView), b].map((point) => ({
    point,
    way: [a],
    length: point === a ? 0 : Infinity,
  }));
  while (open.length) {
    const nearest = open.sort((p, q) => q.length - p.length).pop();
    if (nearest.length === Infinity) return undefined;
    if (nearest.point === b) return rounded(nearest.way);
    for (const other of open) {
      const length = nearest.length + distance(nearest.point, other.point);
      if (length < other.length && isClear([nearest.point, other.point], boxes))
        Object.assign(other, { length, way: [...nearest.way, other.point] });
    }
  }
}

function rounded(way) {
  const towards = (from, to, share) => ({
    x: from.x + share * (to.x - from.x),
    y: from.y + share * (to.y - from.y),
  });
  return way.flatMap((corner, at) => {
    if (at === 0 || at === way.length - 1) return [corner];
    const [start, end] = [way[at - 1], way[at + 1]].map((other) =>
      towards(corner, other, Math.min(0.45, CORNER_PIXELS / distance(corner, other))),
    );
    return [0, 0.25, 0.5, 0.75, 1].map((share) =>
      towards(towards(start, corner, share), towards(corner, end, share), share),
    );
  });
}

/** The way without its first `length` pixels. */
export function shortenedWay([first, ...rest], length) {
  const step = distance(first, rest[0]);
  if (step <= length && rest.length > 1) return shortenedWay(rest, length - step);
  const share = Math.min(0.99, length / step);
  return [
    { x: first.x + share * (rest[0].x - first.x), y: first.y + share * (rest[0].y - first.y) },
    ...rest,
  ];
}

export const pathOf = (way) => `M${way.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

/** The outline of an arrow's head whose tip is the way's end. */
export function headOf(way, size = 10) {
  const [from, tip] = way.slice(-2);
  const [x, y] = [
    ((tip.x - from.x) / distance(from, tip)) * size,
    ((tip.y - from.y) / distance(from, tip)) * size,
  ];
  return `M${tip.x} ${tip.y}l${-x - 0.45 * y} ${-y + 0.45 * x}l${0.9 * y} ${-0.9 * x}z`;
}
