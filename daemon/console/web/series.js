// Turns a span of time into buckets that fit a chart, and the server's buckets into its lines.

import { durationMs } from "./format.js";

/** @import { Cell } from "./api.js" */
/** @typedef {[low: number, mean: number, high: number]} Band */
/** @typedef {[time: number, ...bands: (Band | null)[]]} Point One band for each line; NaN breaks the line. */

export const bandAggregates = ["min", "mean", "max"];

const widths = `1ms 2ms 5ms 10ms 20ms 50ms 100ms 200ms 500ms 1s 2s 5s 10s 15s 30s 1m 2m 5m 10m 15m 30m
  1h 2h 3h 6h 12h 1d 2d 1w 2w 4w 13w 52w`.split(/\s+/);

/**
 * The narrowest round bucket that is at least two pixels wide.
 * @param {number} spanMs
 * @param {number} pixels
 */
export function bucketWidth(spanMs, pixels) {
  return widths.find((width) => spanMs / durationMs(width) <= pixels / 2) ?? widths[widths.length - 1];
}

/**
 * @param {Cell[][]} rows Time in ms, sensor, then `bandAggregates` of each column; ascending by time.
 * @param {string[]} sensors One line each.
 * @param {number} column
 * @returns {Point[]}
 */
export function pointsOf(rows, sensors, column) {
  /** @type {Map<number, Point>} */
  const points = new Map();
  /** @type {(time: number, line: number, band: Band) => void} */
  const put = (time, line, band) => {
    const point = points.get(time) ?? [time, ...sensors.map(() => null)];
    point[line + 1] = band;
    points.set(time, point);
  };
  const low = 2 + column * bandAggregates.length;
  sensors.forEach((sensor, line) => {
    const own = rows.filter((row) => row[1] === sensor && row[low] !== null);
    const times = own.map((row) => Number(row[0]));
    own.forEach((row, i) => put(times[i], line, [Number(row[low]), Number(row[low + 1]), Number(row[low + 2])]));
    for (const time of silences(times)) put(time, line, [NaN, NaN, NaN]);
  });
  return [...points.values()].sort((a, b) => a[0] - b[0]);
}

/**
 * The middle of each gap that is far longer than this sensor's usual one. A line across it would invent readings.
 * @param {number[]} times
 */
function silences(times) {
  const gaps = times.slice(1).map((time, i) => time - times[i]);
  const usual = [...gaps].sort((a, b) => a - b)[Math.floor(gaps.length * 0.75)];
  return gaps.flatMap((gap, i) => (gap > 8 * usual ? [times[i] + gap / 2] : []));
}
