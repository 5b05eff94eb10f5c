// Choosing the space, and the API key that opens it.

import { address, linkTo } from "./address.js";
import { request, storeKey, storedKey } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { more } from "./lists.js";

const PATIENCE_MS = 8_000;

/** The spaces that hold something, and that the key covers. */
export const listSpaces = async (key) => (await request("v1/spaces", { key, patience: PATIENCE_MS })).spaces;

export const firstOf = (spaces) => (spaces.includes("default") ? "default" : spaces[0]);

/** A key's spaces may all be empty, and so unlisted. The refusal of another space names them. */
export const spaceNamedBy = (refusal) => refusal?.message.match(/^This API key is for ([^,*]+),/)?.[1];

export function spaceLinks(spaces) {
  const others = spaces.filter((name) => name !== address.space);
  const link = (name) => html("a", { href: linkTo({ space: name }) }, name);
  return (
    others.length > 0 && [
      html("h3", {}, "Other spaces here"),
      more("spaces", others, link, { first: 12, style: "chips" }),
    ]
  );
}

export function askForKey(reason = "") {
  fill(byId("key-reason"), reason);
  byId("key").value = "";
  byId("drop-key").hidden = !storedKey();
  byId("key-dialog").showModal();
}

/** A key replaces the present one only once the server has taken it. */
async function tryKey(key) {
  fill(byId("key-reason"), "Checking…");
  try {
    const spaces = await listSpaces(key);
    const info = `v1/spaces/${encodeURIComponent(address.space ?? "default")}/info`;
    const refusal = await request(info, { key, patience: PATIENCE_MS }).then(
      () => null,
      (failure) => (failure.status === 403 ? failure : null),
    );
    if (!byId("key-dialog").open) return;
    storeKey(key);
    const own = refusal && (firstOf(spaces) ?? spaceNamedBy(refusal));
    if (own) location.search = linkTo({ space: own });
    else location.reload();
  } catch (failure) {
    fill(byId("key-reason"), failure.message);
  }
}

for (const id of ["change-key", "enter-key"]) byId(id).addEventListener("click", () => askForKey());
byId("cancel-key").addEventListener("click", () => byId("key-dialog").close());
byId("drop-key").addEventListener("click", () => {
  storeKey(null);
  location.reload();
});
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  tryKey(byId("key").value.trim());
});
byId("space-form").addEventListener("submit", (event) => {
  event.preventDefault();
  location.search = linkTo({ space: byId("space").value.trim() });
});
// Back can revive a page from the browser's memory, with text that is forgotten or a key that is dropped.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
