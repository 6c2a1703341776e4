// The charted readings as a table, a file or a curl command.

import { curlCommand, readFile, readResult, urlOf } from "./api.js";
import { choice, copy, find, make, selectOption, toast } from "./dom.js";
import { zoneNote } from "./format.js";
import { showReadings } from "./grid.js";
import { go } from "./view.js";

/** @import { Query } from "./api.js" */
/** @import { View } from "./view.js" */

const shownRows = 100;
const every = find("select", "every");
const markShape = choice(find("div", "shapes"), (shape) => go({ shape }));

/** @type {Query} What the table shows the newest rows of. */
let shown = {};

/**
 * Returns the function that shows what it has read.
 * @param {View} view
 * @param {Query} selection
 * @param {AbortSignal} signal
 */
export async function readReadingsTable(view, selection, signal) {
  markShape(view.shape);
  selectOption(every, view.every);
  const query = { ...selection, shape: view.shape, every: view.every };
  const result = await readResult({ ...query, desc: "true", limit: shownRows }, signal);
  return () => {
    shown = query;
    showReadings(find("div", "readings"), result, "No readings in this range.");
    const more = result.next ? `The newest ${shownRows} rows; the download has them all. ` : "";
    find("footer", "readings-note").textContent = more + zoneNote;
  };
}

/** @param {HTMLButtonElement} button Its value is the format. */
async function download(button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const name = `${shown.table}.${button.value}`;
  try {
    const href = URL.createObjectURL(await readFile({ ...shown, format: button.value }));
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(`Nothing was downloaded. ${/** @type {Error} */ (error).message}`);
  }
  button.ariaBusy = null;
}

every.onchange = () => go({ every: every.value });
find("button", "copy-curl").onclick = () => copy(curlCommand(urlOf("v1/readings", shown)));
for (const button of find("div", "downloads").querySelectorAll("button")) button.onclick = () => download(button);
