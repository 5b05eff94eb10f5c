// The map's panel: what it loads for the period in view, and zooming and dragging it.

import { address } from "./address.js";
import { answer, evidence, trails } from "./answer.js";
import { iso, momentOf, periodOf, timeOf } from "./clock.js";
import { button, byId, fill, quiet, titled } from "./dom.js";
import { changeEntry } from "./entries.js";
import { deepen, deepenings, depthOf, more } from "./lists.js";
import { outline } from "./outline.js";
import { Panel, notice, updatePanels } from "./panel.js";
import { asQuery, period } from "./period.js";
import { drawPlan } from "./plan.js";
import { isInView, sizeOf } from "./stage.js";
import { counted } from "./words.js";

const FIRST = { steps: 2_000, objects: 250 };
const MAX_DEEPENINGS = 2;
const [MAX_ZOOM, ZOOM_STEP] = [256, 2];
const DRAG_PIXELS = 4;
const WHOLE = { zoom: 1, x: 0, y: 0 };
const canvas = byId("map");

// How far it is magnified, and its shift in pixels.
let camera = WHOLE;

// What was there at the first look didn't appear.
const isOnMap = ({ kind, position, first_look }) =>
  ["appeared", "vanished", "moved"].includes(kind) && position?.length > 1 && !first_look;

new Panel({
  element: byId("map-view"),
  subject: () => isInView("map") || null,
  detail: () => [period(), deepenings("map")],
  look: () => [sizeOf(canvas), camera, address.open, evidence(), trails(), outline.data.places],
  async load(api) {
    const [inView, limit] = [period(), depthOf("map", FIRST.steps)];
    const steps = await api.get("timeline", { ...asQuery(inView), limit });
    const shown = steps.length < limit ? inView : { ...inView, since: timeOf(steps.at(-1).time) };
    const at = inView.until <= outline.data.record?.last ? iso(inView.until - 1) : null;
    const poses = steps
      .filter(({ pose }) => pose)
      .map(({ pose, stream, location }) => ({ pose, stream, location }))
      .reverse();
    const [objects, changes] = await Promise.all([
      api.get("near", {
        point: poses.at(-1)?.pose.slice(0, 2) ?? [0, 0],
        at,
        limit: depthOf("map", FIRST.objects),
      }),
      api.get("changes", asQuery(shown)),
    ]);
    const isCut = { steps: shown !== inView, objects: objects.length === depthOf("map", FIRST.objects) };
    return { shown, at, poses, objects, isCut, changes: changes.filter(isOnMap) };
  },
  show({ shown, at, poses, objects, isCut, changes }) {
    const answered = evidence().filter(isOnMap);
    const moves = answered.length ? answered : changes;
    // A span names its entity, and has no id.
    const named = new Set(evidence().map((item) => item.node_id ?? item.entity));
    const marked = new Set([
      address.open,
      ...(answer.data?.query?.want === "search" ? trails().map(({ node_ids }) => node_ids.at(-1)) : []),
      ...objects
        .filter(({ node_id, label }) => named.has(node_id) || named.has(label))
        .map(({ node_id }) => node_id),
    ]);
    const places = outline.data.places.filter(({ position }) => position);
    drawPlan(canvas, { poses, places, objects, changes: moves, marked }, camera);
    const things = `${isCut.objects ? "the nearest " : ""}${counted(objects.length, "object")}${at ? ` as of ${momentOf(shown.until)}` : ""}`;
    const further =
      (isCut.steps || isCut.objects) &&
      deepenings("map") < MAX_DEEPENINGS &&
      button("Look further", () => deepen("map"), { class: "more" });
    fill(
      byId("map-title"),
      `${!poses.length ? "No poses: " : isCut.steps ? "The path's end: " : ""}${periodOf(shown)}`,
    );
    fill(
      byId("moves"),
      titled(
        answered.length ? "The answer's changes" : "What moved",
        moves.length
          ? more(`moves ${shown.since}`, moves.toReversed(), changeEntry, { first: 8 })
          : quiet("Nothing moved, appeared or vanished in this period."),
      ),
      quiet(`Seen from above, with ${things}. `, further),
    );
  },
  blank(failure) {
    fill(canvas);
    fill(byId("map-title"));
    fill(byId("moves"), notice(failure));
  },
});

/** The point `x`, `y` pixels from the middle stays where it is. */
function magnify(factor, x = 0, y = 0) {
  const zoom = Math.max(1, Math.min(MAX_ZOOM, camera.zoom * factor));
  const change = zoom / camera.zoom;
  camera = zoom === 1 ? WHOLE : { zoom, x: x + (camera.x - x) * change, y: y + (camera.y - y) * change };
  canvas.classList.toggle("magnified", zoom > 1);
  updatePanels();
}

byId("map-in").addEventListener("click", () => magnify(ZOOM_STEP));
byId("map-out").addEventListener("click", () => magnify(1 / ZOOM_STEP));
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  const { left, top, width, height } = canvas.getBoundingClientRect();
  magnify(Math.exp(-event.deltaY / 200), event.clientX - left - width / 2, event.clientY - top - height / 2);
});

let grip = null;
canvas.addEventListener("pointerdown", ({ clientX, clientY }) => (grip = { clientX, clientY, camera }));
canvas.addEventListener("pointermove", ({ clientX, clientY, buttons, pointerId }) => {
  if (!grip || !buttons || camera === WHOLE) return;
  const [x, y] = [clientX - grip.clientX, clientY - grip.clientY];
  if (camera === grip.camera && Math.hypot(x, y) < DRAG_PIXELS) return;
  canvas.setPointerCapture(pointerId);
  camera = { zoom: camera.zoom, x: grip.camera.x + x, y: grip.camera.y + y };
  updatePanels();
});
addEventListener("pointerup", () => (grip = null));
