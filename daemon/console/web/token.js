// Asks for the access token and keeps it: in the tab, or on the device if wanted, and never in the URL.

import { find } from "./dom.js";

const key = "weft-token";
const dialog = find("dialog", "token-dialog");
const field = find("input", "token");

export function token() {
  return sessionStorage.getItem(key) ?? localStorage.getItem(key);
}

/** @param {string} reason Why the server wants one; empty if it did not ask. */
export function askForToken(reason) {
  find("p", "token-reason").textContent = reason;
  find("button", "token-forget").hidden = token() === null;
  if (!dialog.open) dialog.showModal();
}

/** @param {Storage | null} storage */
function keepTokenIn(storage) {
  sessionStorage.removeItem(key);
  localStorage.removeItem(key);
  storage?.setItem(key, field.value.trim());
  location.reload(); // Nothing that was read with the previous token stays on the page.
}

find("form", "token-form").onsubmit = (event) => {
  event.preventDefault();
  keepTokenIn(find("input", "token-keep").checked ? localStorage : sessionStorage);
};
find("button", "token-forget").onclick = () => keepTokenIn(null);
find("button", "token-cancel").onclick = () => dialog.close();
find("button", "token-open").onclick = () => askForToken("");
