// Asks the server for what the charts of some sensors and columns show.

import { readResult, Refusal } from "./api.js";
import { brief, zone } from "./format.js";
import { readLatest } from "./sensors.js";
import { bucketWidth } from "./series.js";

/** @import { Cell, Query } from "./api.js" */
/** @import { Range } from "./range.js" */
/** @import { Picture, Sample } from "./series.js" */
/** @typedef {{namespace: string, table: string, sensor: string[], column: string[], from: string, to: string}} Selection */

const bandAggregates = ["min", "mean", "max"];

/** Days are the browser's, unless the server does not know its zone by that name. */
let bucketZone = zone;

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Cell[][]>}
 */
async function readBuckets(query, signal) {
  const tz = bucketZone;
  try {
    return (await readResult({ ...query, tz, epoch: "ms" }, signal)).rows;
  } catch (error) {
    if (tz === "UTC" || !(error instanceof Refusal && error.message.includes(`"${tz}"`))) throw error;
    bucketZone = "UTC";
    return readBuckets(query, signal);
  }
}

/**
 * @param {Cell[][]} rows Time, sensor, then `bandAggregates` of each column.
 * @param {string} sensor
 * @param {number} column
 * @returns {Sample[]}
 */
function samplesOf(rows, sensor, column) {
  const start = 2 + column * bandAggregates.length;
  return rows
    .filter((row) => row[1] === sensor && row[start] !== null)
    .map((row) => {
      const [low, value, high] = row.slice(start, start + bandAggregates.length).map(Number);
      return { time: Number(row[0]), value, low, high };
    });
}

/**
 * A picture for each column.
 * @param {Selection} selection
 * @param {Range} range
 * @param {number} pixels
 * @param {AbortSignal} signal
 */
export async function readPictures(selection, { from, to }, pixels, signal) {
  const every = bucketWidth(to - from, pixels);
  const [rows, { values }] = await Promise.all([
    readBuckets({ ...selection, every, agg: bandAggregates }, signal),
    readLatest(selection, selection.sensor, signal),
  ]);
  /** @type {Picture[]} */
  const pictures = selection.column.map((column, place) => ({
    title: column,
    lines: selection.sensor.map((id) => ({
      label: id,
      samples: samplesOf(rows, id, place),
      resting: brief(values.get(id)?.get(column) ?? "–"),
    })),
    window: [Math.min(from, Number(rows[0]?.[0] ?? from)), to],
    resting: "Last in range",
  }));
  return { pictures, every };
}
