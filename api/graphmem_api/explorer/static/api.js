// Calls to the server. Addresses are relative, so the page also works behind a proxy's path prefix.

import { address } from "./address.js";

const KEY = "graphmem-api-key";
// Long enough for the first call on a large space, which loads its index.
const PATIENCE_MS = 120_000;

export const storedKey = () => sessionStorage.getItem(KEY);
export const storeKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));

/** A call that failed. Its `status` is 0 if no answer came. */
export class Failure extends Error {
  constructor(status = 0, message = "The server doesn't answer. Is “graphmem serve” still running?") {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }

  get isRefusal() {
    return [401, 403].includes(this.status);
  }
}

const unanswered = () => Promise.reject(new Failure());

// JavaScript would round an integer beyond 2^53, such as a serial number, so it stays as its digits.
const exactly = (name, value, { source } = {}) =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER && /^-?\d+$/.test(source) ? source : value;

/** Gives the response once its headers are in. */
export async function send(path, { body, signal, key = storedKey() } = {}) {
  const headers = {
    ...(key && { Authorization: `Bearer ${encodeURI(key)}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const options = {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers,
    signal,
    cache: "no-store",
  };
  const response = await fetch(path, options).catch(unanswered);
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new Failure(response.status, failure.error?.message ?? `The server answered ${response.status}.`);
}

export async function request(path, { signal, patience = PATIENCE_MS, ...options } = {}) {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), patience);
  try {
    const response = await send(path, {
      ...options,
      signal: AbortSignal.any([deadline.signal, signal].filter(Boolean)),
    });
    return await response
      .text()
      .then((text) => JSON.parse(text, exactly))
      .catch(unanswered);
  } finally {
    clearTimeout(timer);
  }
}

/** A route of the open space. In `query` a list is a repeated field, and what is null is left out. */
export function route(path, query = {}) {
  const fields = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, each]),
  );
  return `v1/spaces/${encodeURIComponent(address.space)}/${path}?${new URLSearchParams(fields)}`;
}

/** Calls on the open space that end when `signal` is aborted. `one` gives null for an unknown id. */
export function spaceApi(signal) {
  const get = (path, query) => request(route(path, query), { signal });
  return {
    get,
    post: (path, body) => request(route(path), { body, signal }),
    one: (kind, id) =>
      get(`${kind}/${encodeURIComponent(id)}`).catch((error) =>
        error.status === 404 ? null : Promise.reject(error),
      ),
  };
}
