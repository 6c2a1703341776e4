// The charted readings as a table, a CSV file or a curl command.

import { curlCommand, exactJson, readReadings, urlOf } from "./api.js";
import { choice, copy, find, make, selectOption } from "./dom.js";
import { zoneNote } from "./format.js";
import { showReadings } from "./grid.js";
import { Task } from "./tasks.js";
import { currentView, go } from "./view.js";

/** @import { Query, Result } from "./api.js" */

const shownRows = 100;
const every = find("select", "every");
const download = find("button", "download");
const markShape = choice(find("div", "shapes"), (shape) => go({ shape }));
const downloading = new Task();

/** @type {Query} What the table shows the newest rows of. */
let shown = {};

/**
 * @param {Query} selection
 * @param {AbortSignal} signal
 */
export async function showReadingsTable(selection, signal) {
  const view = currentView();
  markShape(view.shape);
  selectOption(every, view.every);
  shown = { ...selection, shape: view.shape, every: view.every };
  /** @type {Result} */
  const result = await exactJson(await readReadings({ ...shown, desc: "true", limit: shownRows }, signal));
  showReadings(find("div", "readings"), result, "No readings in this range.");
  find("footer", "readings-note").textContent = result.next
    ? `The newest ${shownRows} rows; the download has them all. ${zoneNote}`
    : zoneNote;
}

every.onchange = () => go({ every: every.value });
find("button", "copy-curl").onclick = () => copy(curlCommand(urlOf("v1/readings", shown)));
download.onclick = async () => {
  const name = `${shown.table}.csv`;
  download.disabled = true;
  await downloading.start(async (signal) => {
    const response = await readReadings({ ...shown, format: "csv" }, signal);
    const href = URL.createObjectURL(await response.blob());
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  download.disabled = false;
};
