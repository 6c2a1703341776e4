// Asks for the access token and keeps it: in the tab, or on the device if wanted, and never in the URL. A page has one
// token for its whole life, so a reload is what clears all that was read with it.

import { find, make } from "./dom.js";

// One host may serve several daemons, under different prefixes.
const key = `weft-token${location.pathname.slice(0, -1)}`;
const reasonKey = `${key}:refused`;
const otherTabs = new BroadcastChannel(key);
const dialog = find("dialog", "token-dialog");
const field = find("input", "token");
const stored = () => sessionStorage.getItem(key) ?? localStorage.getItem(key);

export const token = stored();
let hasRead = false;

/** To be called when the server has let a request in. */
export function tokenAccepted() {
  hasRead = true;
}

/** @param {string} reason The server's, for a 401. */
export function tokenRefused(reason) {
  if (token === null && !hasRead) return ask();
  if (token !== null) sessionStorage.setItem(reasonKey, reason);
  replaceToken();
}

function ask() {
  if (!dialog.open && dialog.isConnected) dialog.showModal();
}

function forget() {
  for (const storage of [sessionStorage, localStorage]) if (storage.getItem(key) === token) storage.removeItem(key);
}

/** The page is emptied first, because the reload waits for a daemon that may be away. */
function startOver() {
  document.title = "Weft";
  document.body = make("body", { className: "empty" }, "The token has changed. Loading again…");
  location.reload();
}

/**
 * Ends the token's use in every tab that has it.
 * @param {Storage} [storage] Where to keep the one that was typed, if any.
 */
function replaceToken(storage) {
  forget();
  storage?.setItem(key, field.value.trim());
  otherTabs.postMessage(token);
  startOver();
}

otherTabs.onmessage = (/** @type {MessageEvent} */ { data: ended }) => {
  if (ended !== token) return;
  forget();
  if (token !== null || stored() !== null || hasRead) startOver();
};
addEventListener("pageshow", () => stored() === token || startOver()); // The browser's Back may revive an old page.

find("p", "token-reason").textContent = sessionStorage.getItem(reasonKey);
sessionStorage.removeItem(reasonKey);
find("form", "token-form").onsubmit = (event) => {
  event.preventDefault();
  replaceToken(find("input", "token-keep").checked ? localStorage : sessionStorage);
};
Object.assign(find("button", "token-forget"), { hidden: token === null }).onclick = () => {
  history.replaceState(null, "", location.pathname); // The address names sensors.
  replaceToken();
};
find("button", "token-cancel").onclick = () => dialog.close();
find("button", "token-open").onclick = ask;
