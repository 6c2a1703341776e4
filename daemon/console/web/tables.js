// The tables of a namespace, with what each holds.

import { get, readResult } from "./api.js";
import { openChore } from "./chore.js";
import { find, make } from "./dom.js";
import { bytes, count } from "./format.js";
import { figure, showGrid } from "./grid.js";
import { describeRetention, readSettings, retentionChange } from "./table_settings.js";
import { Task } from "./tasks.js";
import { reloads } from "./view.js";

/** @typedef {{name: string, sensors: number, cells: number, by_sensor_bytes: number, by_time_bytes: number}} Table */

const mostCountedCells = 5_000_000;
const task = new Task();

/** @param {string} namespace */
export function showTables(namespace) {
  if (task.outdatedBy([namespace, reloads()])) task.start((signal) => load(namespace, signal), 5000);
}

/** @param {string} [reason] Shown in their place. */
export function hideTables(reason = "") {
  task.stop();
  showGrid(find("div", "sizes"), [], [], reason);
}

/**
 * The store's own figure counts a value once for each time that it was written, until compaction. A query is exact.
 * @param {string} namespace
 * @param {Table} table
 * @param {AbortSignal} signal
 */
async function countValues(namespace, { name, cells, sensors }, signal) {
  if (cells > mostCountedCells)
    return figure(`at most ${count(cells)}`, "Overwritten and deleted values count for a while");
  if (cells === 0 && sensors > 0)
    return figure("–", "There are only summaries, or the token reaches only some sensors");
  const { rows } = await readResult({ namespace, table: name, by: "none", agg: "count" }, signal);
  return figure(
    count(rows.flatMap((row) => row.slice(2)).reduce((/** @type {number} */ sum, n) => sum + Number(n), 0)),
  );
}

/**
 * @param {string} namespace
 * @param {AbortSignal} signal
 */
async function load(namespace, signal) {
  /** @type {{tables: Table[]}} */
  const { tables } = await get("v1/tables", { namespace }, signal);
  const rows = [];
  for (const table of tables) {
    const sizes = [table.by_sensor_bytes, table.by_time_bytes].map((size) => figure(bytes(size)));
    const onclick = () => openChore((signal) => retentionChange(namespace, table.name, signal));
    const kept = describeRetention(await readSettings(namespace, table.name, signal));
    const keeps = make("button", { className: "link", value: table.name, title: "Change", onclick }, kept);
    rows.push([table.name, keeps, figure(count(table.sensors)), await countValues(namespace, table, signal), ...sizes]);
  }
  showGrid(
    find("div", "sizes"),
    ["table", "keeps readings", "sensors", "values", "by_sensor", "by_time"],
    rows,
    "No tables yet.",
  );
}
