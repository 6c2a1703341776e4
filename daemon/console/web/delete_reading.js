// Deletes one bad value, found from a point of a chart.

import { change, readResult } from "./api.js";
import { hint } from "./chore.js";
import { quoted } from "./computed.js";
import { make } from "./dom.js";
import { counted, exactLocalTime } from "./format.js";
import { isoTime } from "./range.js";

/** @import { Cell } from "./api.js" */
/** @import { Chore } from "./chore.js" */
/** @typedef {{namespace: string, table: string, sensor: string[], column: string[], from: string, to: string}} Around */

const mostListed = 12;

/**
 * All the readings if they are few. Otherwise each sensor's lowest and highest, which is where a spike is.
 * @param {Around} around
 * @param {AbortSignal} signal
 */
async function readCandidates(around, signal) {
  const { rows, next } = await readResult({ ...around, limit: mostListed }, signal);
  if (!next) return { rows, which: "These readings are at that point." };
  const extremes = await readResult({ ...around, agg: ["min", "max"] }, signal);
  const name = quoted(around.column[0]); // An expression can quote any name, and a filter cannot.
  const found = [];
  for (const [, sensor, ...values] of extremes.rows) {
    for (const value of new Set(values.filter((value) => value !== null))) {
      const query = {
        ...around,
        sensor: [String(sensor)],
        derive: `weft.tested=${name}`,
        filter: `weft.tested=${value}`,
        limit: 1,
      };
      found.push(...(await readResult(query, signal)).rows);
    }
  }
  if (found.length === 0) return { rows, which: "These are the first readings at that point. Zoom in for others." };
  return { rows: found, which: "These are the lowest and highest readings at that point. Zoom in for others." };
}

/**
 * @param {Cell[]} row
 * @param {number} place
 */
function option([time, sensor, value], place) {
  const radio = make("input", { type: "radio", name: "reading", value: String(place), required: true });
  const where = make("small", {}, ` ${exactLocalTime(time)} · ${sensor}`);
  return {
    radio,
    label: make("label", { className: "option" }, radio, make("span", {}, make("b", {}, String(value)), where)),
  };
}

/**
 * @param {{namespace: string, table: string, sensor: string[]}} view
 * @param {string} column
 * @param {[number, number]} times
 * @param {AbortSignal} signal
 * @returns {Promise<Chore>}
 */
export async function deletion({ namespace, table, sensor }, column, [from, to], signal) {
  const place = { namespace, table, column: [column] };
  const { rows, which } = await readCandidates({ ...place, sensor, from: isoTime(from), to: isoTime(to) }, signal);
  if (rows.length === 0) throw new Error("There is no reading at that point. It may have given way to a summary.");
  const options = rows.map(option);
  options[0].radio.checked = options.length === 1;
  return {
    title: `Delete a value of ${column}`,
    fields: [hint(which), ...options.map(({ label }) => label)],
    verb: "Check",
    async plan() {
      const [at, id, value] = rows[options.findIndex(({ radio }) => radio.checked)];
      const query = { ...place, sensor: [String(id)], at: String(at) };
      const { deleted } = await change("DELETE", "v1/readings", { ...query, dry_run: "true" });
      const text = `This deletes ${counted(deleted, "value")} for good: ${value}, of ${id} at ${exactLocalTime(at)}.`;
      return {
        warning: { text, verb: "Delete" },
        apply: async () => ({
          done: `Deleted ${counted((await change("DELETE", "v1/readings", query)).deleted, "value")}`,
        }),
      };
    },
  };
}
