// The charted readings as a table, a file or a curl command.

import { curlCommand, readFile, readResult, urlOf } from "./api.js";
import { choice, copy, find, make, toast } from "./dom.js";
import { heading, zoneNote } from "./format.js";
import { rounded, showReadings } from "./grid.js";
import { readBuckets } from "./pictures.js";
import { go } from "./view.js";

/** @import { Query } from "./api.js" */
/** @import { Plan } from "./pictures.js" */

const shownRows = 100;
const card = find("section", "readings-card");
const markShape = choice(find("div", "shapes"), (shape) => go({ shape }));

/** @type {Query} What the table shows the newest rows of. */
let shown = {};

/**
 * Returns the function that shows what it has read.
 * @param {Plan} plan
 * @param {AbortSignal} signal
 */
export async function readReadingsTable({ view, selection, units, range, every: chartEvery }, signal) {
  markShape(view.shape);
  const every = view.every || (view.agg && chartEvery);
  const query = { ...selection, ...range.bounds, shape: view.shape, every, agg: view.agg };
  const newest = { ...query, desc: "true", limit: shownRows };
  const result = every ? await readBuckets(newest, signal) : { ...(await readResult(newest, signal)), tz: "" };
  return () => {
    card.hidden = false;
    shown = { ...query, tz: result.tz };
    find("h2", "readings-title").textContent = every ? `Buckets of ${every}: ${view.agg || "mean"}` : "Readings";
    const columns = result.columns.map((name, place) =>
      heading(name, view.shape === "rows" && place > 1 ? units.get(name) : ""),
    );
    const rows = every ? result.rows.map((row) => row.map(rounded)) : result.rows;
    showReadings(find("div", "readings"), { columns, rows }, "No readings in this range.");
    const more = result.next ? `The newest ${shownRows} rows; the download has them all. ` : "";
    find("footer", "readings-note").textContent = more + zoneNote;
  };
}

export function hideReadingsTable() {
  card.hidden = true;
  find("div", "readings").replaceChildren();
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

find("button", "copy-curl").onclick = () => copy(curlCommand(urlOf("v1/readings", shown)));
for (const button of find("div", "downloads").querySelectorAll("button")) button.onclick = () => download(button);
