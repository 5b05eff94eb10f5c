// What is in view lives in the address, so that links, reloading and Back all show the same.

const FIELDS = ["space", "cue", "like", "k", "open", "at", "odd", "since", "until", "back", "stream", "view"];
export const NOTHING_OPEN = { open: null, at: null, odd: null };

/** The fields of the address, each a text or null. Change them with `go`. */
export const address = {};
const listeners = [];

function read() {
  const query = new URLSearchParams(location.search);
  for (const name of FIELDS) address[name] = query.get(name) || null;
  for (const listener of listeners) listener();
}

export const onAddress = (listener) => listeners.push(listener);

export const linkTo = (fields) =>
  `?${new URLSearchParams(FIELDS.filter((name) => fields[name]).map((name) => [name, fields[name]]))}`;

/** With `replace`, Back doesn't stop at the present view. */
export function go(changes, { replace = false } = {}) {
  const link = linkTo({ ...address, ...changes });
  if (link === linkTo(address)) return;
  history[replace ? "replaceState" : "pushState"](null, "", link);
  read();
}

export const openNode = (id) => go({ ...NOTHING_OPEN, open: id });

/** `cue` is {cue: words}, {like: an episode's id, or "frame:" and a stream}, or {} for none. */
export const inquire = (cue) =>
  go({ ...NOTHING_OPEN, back: null, cue: null, like: null, k: null, view: null, ...cue });

addEventListener("popstate", read);
read();
