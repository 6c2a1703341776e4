// Asks the server for what the charts of some sensors and columns show.

import { readResult, Refusal } from "./api.js";
import { nameOf } from "./computed.js";
import { brief, durationMs, heading, zone } from "./format.js";
import { isoTime } from "./range.js";
import { readLatest } from "./sensors.js";
import { bucketWidth, longestGap } from "./series.js";

/** @import { Cell, Query } from "./api.js" */
/** @import { Range } from "./range.js" */
/** @import { Picture, Sample } from "./series.js" */
/** @import { View } from "./view.js" */
/**
 * @typedef {object} Plan What to chart, and how.
 * @property {View} view
 * @property {{namespace: string, table: string, sensor: string[], column: string[], derive: string[]}} selection
 * @property {string[]} textColumns Those whose latest value is text.
 * @property {Map<string, string>} units Of the charted values, by column.
 * @property {Range} range
 * @property {string} every
 * @property {boolean} isBars
 */

const amounts = ["increase", "sum", "count"];
const mostExactStates = 2000;

/** Days are the browser's, unless the server does not know its zone by that name. */
let tz = zone;

/**
 * Like `readResult`, for buckets. Also gives the zone that they are in.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<import("./api.js").Result & {tz: string}>}
 */
export async function readBuckets(query, signal) {
  const tried = tz;
  try {
    return { ...(await readResult({ ...query, tz }, signal)), tz: tried };
  } catch (error) {
    if (tried === "UTC" || !(error instanceof Refusal && error.message.includes(`"${tried}"`))) throw error;
    tz = "UTC";
    return readBuckets(query, signal);
  }
}

/**
 * @param {View} view
 * @param {{column: string[], textColumns: string[], units?: Map<string, string>}} columns
 * @param {Range} range
 * @param {number} pixels
 * @returns {Plan}
 */
export function planCharts(view, { column, textColumns, units: own }, range, pixels) {
  const { namespace, table, sensor, derive } = view;
  const isBars = amounts.includes(view.agg);
  const every = bucketWidth((range.to - range.from) / pixels, view.every, isBars);
  const units = own && view.agg !== "count" ? own : new Map();
  return { view, units, selection: { namespace, table, sensor, column, derive }, textColumns, range, every, isBars };
}

/**
 * @param {Cell[][]} rows
 * @param {(row: Cell[]) => Cell[]} cellsOf A row's value, and perhaps its low and high.
 * @returns {Sample[]} Those that are numbers.
 */
function samplesOf(rows, cellsOf) {
  return rows.flatMap((row) => {
    const cells = cellsOf(row);
    if (cells[0] === null || typeof cells[0] === "string") return [];
    const [value, low, high] = cells.map(Number);
    return [{ time: Number(row[0]), value, low, high }];
  });
}

/**
 * @param {Plan} plan
 * @param {string} title
 * @param {{label: string, samples: Sample[], last?: Cell}[]} series `last` is the last reading in the range.
 * @returns {Picture}
 */
function pictureOf({ range: { from, to }, every, isBars }, title, series) {
  const bucketMs = durationMs(every);
  const starts = series.flatMap(({ samples }) => samples.slice(0, 1).map(({ time }) => time));
  const ends = series.flatMap(({ samples }) => samples.slice(-1).map(({ time }) => time + (isBars ? bucketMs : 0)));
  const lines = series.map(({ label, samples, last }) => {
    const total = samples.length ? samples.reduce((sum, { value }) => sum + Number(value), 0) : undefined;
    return { label, samples, resting: brief((isBars ? total : (last ?? samples.at(-1)?.value)) ?? "–") };
  });
  const resting = isBars ? "Total" : series.some(({ last }) => last !== undefined) ? "Last in range" : "Last bucket";
  const window = /** @type {[number, number]} */ ([Math.min(from, ...starts), Math.max(to, ...ends)]);
  return { kind: isBars ? "bars" : "line", title, bucketMs, lines, window, range: [from, to], resting };
}

/**
 * A column of text: each reading if they are few, so that a brief state shows; otherwise the last of each bucket.
 * @param {Plan} plan
 * @param {string} column
 * @param {AbortSignal} signal
 * @returns {Promise<Picture>}
 */
async function readStrip({ selection, range: { from, to, bounds }, every }, column, signal) {
  const query = { ...selection, column: [column], epoch: "ms" };
  const { values: before } = await readLatest({ ...query, to: isoTime(from) }, selection.sensor, signal);
  const exact = await readResult({ ...query, ...bounds, limit: mostExactStates }, signal);
  const { rows } = exact.next ? await readBuckets({ ...query, ...bounds, every, agg: "last" }, signal) : exact;
  const lines = selection.sensor.map((label) => {
    const samples = [[from, label, before.get(label)?.get(column) ?? null], ...rows]
      .filter(([, sensor, value]) => sensor === label && value !== null)
      .map(([time, , value]) => ({ time: Math.max(from, Number(time)), value: String(value) }));
    return { label, samples, resting: brief(samples.at(-1)?.value ?? "–") };
  });
  const resting = exact.next ? `Only the last state of each ${every}` : "Last in range";
  return {
    kind: "strip",
    title: column,
    bucketMs: exact.next ? durationMs(every) : 0,
    lines,
    window: [from, to],
    resting,
  };
}

/**
 * The lines that are worked out across the sensors of the first chart.
 * @param {Plan} plan
 * @param {Picture} first
 * @param {AbortSignal} signal
 */
async function readComputed(plan, { lines, bucketMs }, signal) {
  const {
    view: { compute, agg },
    selection,
    range,
    every,
    isBars,
  } = plan;
  // Sensors on different clocks are lined up, but not across a silence.
  const gapMs = Math.max(bucketMs, ...lines.map(({ samples }) => longestGap(samples)).filter(Number.isFinite));
  const fill = { fill: isBars ? "" : "linear", fill_limit: isBars ? "" : `${gapMs}ms` };
  const wide = { column: selection.column.slice(0, 1), shape: "wide", compute, every, agg, epoch: "ms" };
  const { columns, rows } = await readBuckets({ ...selection, ...range.bounds, ...wide, ...fill }, signal);
  return compute.map(nameOf).map((label) => {
    const samples = samplesOf(rows, (row) => [row[columns.lastIndexOf(label)]]);
    return pictureOf(plan, label, [{ label, samples }]);
  });
}

/**
 * A picture for each column, and for each computed line.
 * @param {Plan} plan
 * @param {AbortSignal} signal
 */
export async function readPictures(plan, signal) {
  const { view, selection, range, every } = plan;
  const agg = view.agg ? [view.agg] : ["mean", "min", "max"];
  const query = { ...selection, ...range.bounds, epoch: "ms" };
  const [{ rows }, { values }] = await Promise.all([
    readBuckets({ ...query, every, agg }, signal),
    readLatest(query, selection.sensor, signal),
  ]);
  const pictures = [];
  for (const [place, column] of selection.column.entries()) {
    const start = 2 + place * agg.length;
    const series = selection.sensor.map((label) => ({
      label,
      samples: samplesOf(
        rows.filter((row) => row[1] === label),
        (row) => row.slice(start, start + agg.length),
      ),
      last: view.agg ? undefined : values.get(label)?.get(column),
    }));
    const isText = plan.textColumns.includes(column) && series.every(({ samples }) => samples.length === 0);
    const picture = isText
      ? await readStrip(plan, column, signal)
      : pictureOf(plan, heading(column, plan.units.get(column)), series);
    pictures.push(view.derive.map(nameOf).includes(column) ? picture : { ...picture, column });
  }
  if (view.compute.length && pictures.length) pictures.push(...(await readComputed(plan, pictures[0], signal)));
  // They share one axis of time, so that a moment is at the same place in each.
  const ends = pictures.flatMap(({ window }) => window);
  const window = /** @type {[number, number]} */ ([Math.min(...ends), Math.max(...ends)]);
  return pictures.map((picture) => ({ ...picture, window }));
}
