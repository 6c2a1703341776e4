// What a chart shows, and the arithmetic of its buckets and gaps.

import { durationMs } from "./format.js";

/** @typedef {{time: number, value: number | string, low?: number, high?: number}} Sample */
/** @typedef {{label: string, samples: Sample[], resting: string}} Line `resting` is shown while no point is chosen. */
/**
 * @typedef {object} Picture
 * @property {"line" | "bars" | "strip"} kind
 * @property {string} title
 * @property {string} [column] The stored column that it shows, if any.
 * @property {number} bucketMs
 * @property {Line[]} lines
 * @property {[number, number]} window From and to, in ms.
 * @property {[number, number]} [range] The part of the window that was read, if its buckets reach further.
 * @property {string} resting What the lines' resting values are.
 */

// From 15m on, each is a multiple of 15 minutes, an hour or a day, which the store answers from summaries.
const widths = `1ms 2ms 5ms 10ms 20ms 50ms 100ms 200ms 500ms 1s 2s 5s 10s 15s 30s 1m 2m 5m 15m 30m
  1h 2h 3h 6h 12h 1d 2d 1w 2w 4w 13w 52w`.split(/\s+/);

const barWidths = ["1s", "1m", "15m", "1h", "1d", "1w", "1mo", "1y"];

/**
 * The width that was asked for, if it is two pixels or more. Otherwise the narrowest round one that is; or for bars,
 * the narrowest that people count in and that is ten.
 * @param {number} pixelMs
 * @param {string} wanted
 * @param {boolean} isBars
 */
export function bucketWidth(pixelMs, wanted, isBars) {
  if (durationMs(wanted) >= 2 * pixelMs) return wanted;
  const [choices, pixels] = isBars ? [barWidths, 10] : [widths, 2];
  return choices.find((width) => durationMs(width) >= pixels * pixelMs) ?? choices[choices.length - 1];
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
 * What a line says of a moment. A state holds; and sensors report on their own clocks, so a point may be from a little
 * before or after.
 * @param {Sample[]} samples
 * @param {number} time
 * @param {Picture["kind"]} kind
 */
export function sampleAt(samples, time, kind) {
  if (kind === "strip") return samples.filter((sample) => sample.time <= time).at(-1);
  const sample = nearest(samples, time);
  return sample && Math.abs(sample.time - time) <= (kind === "bars" ? 0 : longestGap(samples) / 2) ? sample : undefined;
}
