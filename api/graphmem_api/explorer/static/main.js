// Opens a space, and keeps the page in line with the address and with the server.

import { askForKey, firstOf, listSpaces, spaceLinks, spaceNamedBy } from "./access.js";
import { address, go, linkTo, onAddress } from "./address.js";
import { askNext } from "./answer.js";
import { storedKey } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { forgetOddity } from "./entries.js";
import { releaseStream } from "./episodes.js";
import { restoreFocus } from "./focus.js";
import "./growth.js";
import { Live } from "./live.js";
import "./map.js";
import { isReady, outline, wantOutline } from "./outline.js";
import { onPanels, panels, updatePanels } from "./panel.js";
import { askAgain } from "./results.js";
import "./scene.js";
import "./suggestions.js";
import { showControls } from "./timeline.js";
import { unusual } from "./unusual.js";

const RETRY_MS = 2_000;
const main = document.querySelector("main");
const isBare = !address.space;

let spaces = [];
let refusal = null;

const each = (method) => panels.forEach((panel) => panel[method]());

const live = new Live({
  written: () => each("outdate"),
  /** Something may have been forgotten, so nothing stays on screen until it has been read again. */
  rewritten() {
    wantOutline(!refusal);
    releaseStream();
    forgetOddity();
    each("reset");
    updatePanels();
  },
  oddity: () => unusual.outdate(),
  lost: () => each("abandon"),
  back() {
    each("resume");
    unusual.outdate();
  },
  changed: showState,
});

function showOnly(part) {
  const wasHidden = part.hidden;
  for (const other of [main, byId("empty"), byId("locked")]) other.hidden = other !== part;
  if (wasHidden) updatePanels();
}

function showProblem(failure) {
  fill(byId("problem"), failure?.message).hidden = !failure;
}

function showState() {
  if (refusal) return;
  const failures = [live.failure, ...panels.map((panel) => panel.failure)].filter(Boolean);
  if (failures.some(({ isRefusal }) => isRefusal)) return lock(failures.find(({ isRefusal }) => isRefusal));
  const problem = live.failure ?? outline.failure ?? failures.find(({ mayPass }) => mayPass);
  const state = live.failure ? "offline" : problem ? "retrying" : live.isLive ? "live" : "connecting";
  if (byId("live").className !== state) fill(byId("live"), state).className = state;
  if (byId("problem").textContent !== (problem?.message ?? "")) showProblem(problem);
  if (isReady()) showControls();
  if (outline.data) showOnly(isReady() ? main : byId("empty"));
}

/** The key is lacking, revoked or for another space. Whatever it had opened leaves the screen. */
function lock(failure) {
  const own = isBare && spaceNamedBy(failure);
  if (own) return location.replace(linkTo({ space: own }));
  refusal = failure;
  wantOutline(false);
  const reason = failure.status === 401 && !storedKey() ? "This server needs an API key." : failure.message;
  fill(byId("locked-reason"), reason);
  fill(byId("locked-spaces"), failure.status === 403 && spaceLinks(spaces));
  fill(byId("live"));
  byId("live").className = "";
  showProblem(null);
  showOnly(byId("locked"));
  if (failure.status === 401) askForKey(reason);
}

function describeEmptySpace() {
  const server = new URL(".", location).href.replace(/\/$/, "");
  fill(byId("other-spaces"), spaceLinks(spaces));
  fill(byId("empty-space"), `“${address.space}”`);
  fill(byId("empty-demo"), `graphmem demo --store ${server}`);
  fill(
    byId("empty-observe"),
    `import graphmem\n\nmem = graphmem.open("${server}", space="${address.space}")\n`,
    'mem.observe(location="Kitchen", entities=["Mug"])',
  );
}

let shownCue;

function followAddress() {
  if (address.cue !== shownCue) byId("cue").value = (shownCue = address.cue) ?? "";
  updatePanels();
}

/** With a space in the address the list is only a convenience. Without one, it decides which space opens. */
async function start() {
  try {
    spaces = await listSpaces();
  } catch (failure) {
    if (failure.isRefusal) return lock(failure);
    showProblem(failure);
    if (isBare) return setTimeout(start, RETRY_MS);
  }
  go({ space: address.space ?? firstOf(spaces) ?? "default" }, { replace: true });
  fill(
    byId("spaces"),
    spaces.map((name) => html("option", { value: name })),
  );
  byId("space").value = address.space;
  byId("home").href = linkTo({ space: address.space });
  document.title = `${address.space} · graphmem`;
  describeEmptySpace();
  onAddress(followAddress);
  onPanels(showState);
  onPanels(restoreFocus);
  followAddress();
  live.follow();
}

byId("space").value = address.space ?? "";
byId("space").addEventListener(
  "change",
  ({ target }) => spaces.includes(target.value) && target.form.requestSubmit(),
);
byId("cue-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = byId("cue").value.trim();
  if (text === address.cue) askAgain();
  else askNext(text);
});
byId("cue").addEventListener("keydown", (event) => {
  const { key, target, isComposing } = event;
  if (isComposing) return;
  if (key === "ArrowDown" && target.selectionStart === target.value.length)
    byId("results").querySelector(".result")?.focus();
  if (key !== "Enter") return;
  event.preventDefault();
  target.form.requestSubmit();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  byId("cue").focus();
  byId("cue").select();
});
const sizes = new ResizeObserver(() => requestAnimationFrame(updatePanels));
for (const id of ["answer", "graph", "map", "growth", "lanes", "detail-body"]) sizes.observe(byId(id));
start();
