// Stress layout (Gansner, Koren and North, 2004): distances on screen follow distances in the graph.
// It has no random start, so the same graph always gives the same picture.

const STRESS_ROUNDS = 120;
const SEPARATION_ROUNDS = 200;
const NUDGE = 0.25;
const GOLDEN_ANGLE = 2.39996;

/**
 * Sets `x` and `y` of each box {width, above, below}. A link is {from, to, length, across}, by position.
 * Every box ends up within the picture. Returns whether they all found room without overlapping.
 */
export function layOut(boxes, links, width, height) {
  boxes.forEach((box, at) => {
    box.x = Math.sqrt(at) * Math.cos(at * GOLDEN_ANGLE);
    box.y = Math.sqrt(at) * Math.sin(at * GOLDEN_ANGLE);
  });
  const distances = shortestDistances(boxes.length, links);
  for (let round = 0; round < STRESS_ROUNDS; round++) relax(boxes, distances);
  layFlat(boxes);
  stretch(boxes, "x", width, 60);
  stretch(boxes, "y", height, 36);
  for (let round = 0; round < SEPARATION_ROUNDS; round++) {
    const widening = round < SEPARATION_ROUNDS / 2;
    if (widening)
      for (const { from, to, across } of links) widen(boxes[from], boxes[to], Math.min(across, width / 5));
    if (widening)
      for (const { from, to, across } of links) if (across) makeWay(boxes, boxes[from], boxes[to]);
    confine(boxes, width, height);
    if (!separate(boxes) && !widening) return true;
  }
  confine(boxes, width, height);
  return false;
}

function confine(boxes, width, height) {
  for (const box of boxes) {
    box.x = Math.max(box.width / 2, Math.min(width - box.width / 2, box.x));
    box.y = Math.max(box.above, Math.min(height - box.below, box.y));
  }
}

function shortestDistances(size, links) {
  const rows = Array.from({ length: size }, (_, at) =>
    new Float64Array(size).fill(Infinity).fill(0, at, at + 1),
  );
  for (const { from, to, length } of links)
    rows[from][to] = rows[to][from] = Math.min(rows[from][to], length);
  rows.forEach((via, k) => {
    for (const row of rows) for (let j = 0; j < size; j++) row[j] = Math.min(row[j], row[k] + via[j]);
  });
  const apart = Math.max(1.5, ...rows.map((row) => Math.max(...row.filter(Number.isFinite)))) * 0.7;
  return rows.map((row) => row.map((distance) => (distance === Infinity ? apart : distance)));
}

function relax(boxes, distances) {
  boxes.forEach((box, i) => {
    let [x, y, total] = [0, 0, 0];
    boxes.forEach((other, j) => {
      if (i === j) return;
      const weight = distances[i][j] ** -2;
      const scale = distances[i][j] / (Math.hypot(box.x - other.x, box.y - other.y) || 1);
      x += weight * (other.x + scale * (box.x - other.x));
      y += weight * (other.y + scale * (box.y - other.y));
      total += weight;
    });
    if (total) [box.x, box.y] = [x / total, y / total];
  });
}

/** Turns the longest axis horizontal, with the first box on the left. */
function layFlat(boxes) {
  const mean = (of) => boxes.reduce((sum, box) => sum + of(box), 0) / boxes.length;
  const [x, y] = [mean((box) => box.x), mean((box) => box.y)];
  const angle =
    Math.atan2(
      2 * mean((b) => (b.x - x) * (b.y - y)),
      mean((b) => (b.x - x) ** 2 - (b.y - y) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const b of boxes) [b.x, b.y] = [(b.x - x) * cos + (b.y - y) * sin, (b.y - y) * cos - (b.x - x) * sin];
  if (boxes[0]?.x > 0) for (const box of boxes) box.x = -box.x;
}

/** Half by position and half by rank, so that one far node doesn't squeeze the rest together. */
function stretch(boxes, axis, size, margin) {
  const sorted = boxes.toSorted((a, b) => a[axis] - b[axis]);
  const [low, high] = [sorted[0]?.[axis], sorted.at(-1)?.[axis]];
  const extent = Math.min(size - 2 * margin, 130 * (boxes.length - 1));
  sorted.forEach((box, rank) => {
    const share =
      high - low > 0.01 ? ((box[axis] - low) / (high - low) + rank / (boxes.length - 1)) / 2 : 0.5;
    box[axis] = size / 2 + (share - 0.5) * extent;
  });
}

/** Keeps the ends of a link some way apart sideways, so that it runs beside their captions. */
function widen(a, b, across) {
  const push = (Math.max(0, across - Math.abs(b.x - a.x)) / 2) * (Math.sign(b.x - a.x) || 1);
  [a.x, b.x] = [a.x - push, b.x + push];
}

/** Nudges other boxes off the line between two. */
function makeWay(boxes, a, b) {
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const [x, y] = [(b.x - a.x) / length, (b.y - a.y) / length];
  for (const box of boxes) {
    const [dx, dy] = [box.x - a.x, box.y + (box.below - box.above) / 2 - a.y];
    const [along, aside] = [dx * x + dy * y, dx * y - dy * x];
    const lacking = (Math.abs(y) * box.width + Math.abs(x) * (box.above + box.below)) / 2 - Math.abs(aside);
    if (box === a || box === b || along < 0 || along > length || lacking < 0) continue;
    const push = NUDGE * lacking * (Math.sign(aside) || 1);
    for (const [moved, share] of [
      [box, 1],
      [a, -0.5],
      [b, -0.5],
    ])
      [moved.x, moved.y] = [moved.x + share * push * y, moved.y - share * push * x];
  }
}

/** Pushes overlapping boxes apart the shorter way. Returns whether any overlapped. */
function separate(boxes) {
  let moved = false;
  boxes.forEach((a, at) => {
    for (const b of boxes.slice(at + 1)) {
      const [left, right] = a.x <= b.x ? [a, b] : [b, a];
      const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
      const across = (a.width + b.width) / 2 - (right.x - left.x);
      const down = upper.below + lower.above - (lower.y - upper.y);
      if (across < 1 || down < 1) continue;
      moved = true;
      if (across < down) [left.x, right.x] = [left.x - across / 2, right.x + across / 2];
      else [upper.y, lower.y] = [upper.y - down / 2, lower.y + down / 2];
    }
  });
  return moved;
}
