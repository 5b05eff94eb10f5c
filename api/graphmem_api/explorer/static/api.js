// Calls to the server. Addresses are relative, so the page also works behind a proxy's path prefix.

const KEY = "graphmem-api-key";

export const setKey = (key) => sessionStorage.setItem(KEY, key);

async function request(path, body) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${encodeURI(key)}` } : {};
  const options = body
    ? { method: "POST", body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } }
    : { headers };
  const response = await fetch(path, { cache: "no-store", ...options }).catch(() => {
    throw Object.assign(new Error("The server doesn't answer. Is `graphmem serve` still running?"), { status: 0 });
  });
  if (response.ok) return response.json();
  const failure = await response.json().catch(() => ({}));
  const message = failure.error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status, hadKey: Boolean(key) });
}

export const listSpaces = async () => (await request("v1/spaces")).spaces;

export function spaceApi(space) {
  const base = `v1/spaces/${encodeURIComponent(space)}/`;
  return {
    get: (path, query = {}) => request(`${base}${path}?${new URLSearchParams(query)}`),
    one: (kind, id) => request(`${base}${kind}/${encodeURIComponent(id)}`),
    post: (path, body) => request(base + path, body),
  };
}

export const OVERTAKEN = Object.assign(new Error("A later request has taken its place."), { status: 0 });

/** A gate for one part of the page: a promise that a later one has overtaken rejects with OVERTAKEN. */
export function latestOnly() {
  let latest;
  return (promise) => {
    latest = promise;
    return promise.finally(() => {
      if (latest !== promise) throw OVERTAKEN;
    });
  };
}
