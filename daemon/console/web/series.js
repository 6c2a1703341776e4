// What a chart shows, and the arithmetic of its buckets and gaps.

import { durationMs } from "./format.js";

/** @typedef {{time: number, value: number | string, low?: number, high?: number}} Sample */
/** @typedef {{label: string, samples: Sample[], resting: string}} Line `resting` is shown while no point is chosen. */
/**
 * @typedef {object} Picture
 * @property {string} title
 * @property {Line[]} lines
 * @property {[number, number]} window From and to, in ms.
 * @property {string} resting What the lines' resting values are.
 */

// From 15m on, each is a multiple of 15 minutes, an hour or a day, which the store answers from summaries.
const widths = `1ms 2ms 5ms 10ms 20ms 50ms 100ms 200ms 500ms 1s 2s 5s 10s 15s 30s 1m 2m 5m 15m 30m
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
 * The longest gap that is not a silence: far longer than the usual one.
 * @param {Sample[]} samples
 */
export function longestGap(samples) {
  const gaps = samples.slice(1).map(({ time }, i) => time - samples[i].time);
  return 8 * (gaps.sort((a, b) => a - b)[Math.floor(gaps.length * 0.75)] ?? Infinity);
}

/**
 * The middle of each silence. A line across it would invent readings.
 * @param {Sample[]} samples
 */
export function silences(samples) {
  const longest = longestGap(samples);
  return samples.slice(1).flatMap(({ time }, i) => {
    const before = samples[i].time;
    return time - before > longest ? [(before + time) / 2] : [];
  });
}

/**
 * @param {Sample[]} samples
 * @param {number} time
 * @returns {Sample | undefined}
 */
export function nearest(samples, time) {
  return samples.reduce(
    (best, next) => (Math.abs(next.time - time) < Math.abs(best.time - time) ? next : best),
    samples[0],
  );
}

/**
 * What a line says of a moment. Sensors report on their own clocks, so it may be from a little before or after.
 * @param {Sample[]} samples
 * @param {number} time
 */
export function sampleAt(samples, time) {
  const sample = nearest(samples, time);
  return sample && Math.abs(sample.time - time) <= longestGap(samples) / 2 ? sample : undefined;
}
