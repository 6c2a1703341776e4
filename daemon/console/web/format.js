// Times, sizes and values as people read them. Times are in the browser's zone.

import { now } from "./clock.js";

/** @import { Cell } from "./api.js" */

// A month and a year are their mean lengths.
const unitMs = {
  y: 31_557_600_000,
  mo: 2_629_800_000,
  w: 604_800_000,
  d: 86_400_000,
  h: 3_600_000,
  m: 60_000,
  s: 1000,
  ms: 1,
};

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const zoneNote = `Times are shown in ${zone}.`;

/**
 * @param {string} text Such as `15m`.
 * @returns {number} NaN if it is no duration.
 */
export function durationMs(text) {
  const [, amount, unit] = /^(\d+)(ms|mo|[smhdwy])$/.exec(text) ?? [];
  return Number(amount) * unitMs[/** @type {keyof unitMs} */ (unit)];
}

/** @param {number} ms Since 1970. */
const offsetMs = (ms) => -new Date(ms).getTimezoneOffset() * unitMs.m;

/**
 * @param {number} ms Since 1970.
 * @param {string} fraction Of its second.
 * @returns {string} `2024-06-01 14:00:00`; in the hour that the clocks repeat, `2024-10-27 02:30:00 +01:00`.
 */
export function localTime(ms, fraction = "") {
  const offset = offsetMs(ms);
  const text = new Date(ms + offset).toISOString().slice(0, 19).replace("T", " ") + fraction;
  const setBack = offsetMs(ms - unitMs.d) - offsetMs(ms + unitMs.d);
  if (setBack <= 0 || offsetMs(ms - setBack) === offsetMs(ms + setBack)) return text;
  return `${text} ${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

/**
 * An RFC 3339 time in the local zone, with its whole fraction.
 * @param {unknown} time
 */
export function exactLocalTime(time) {
  if (typeof time !== "string") return "";
  const fraction = /\.\d+/.exec(time)?.[0] ?? "";
  return localTime(Date.parse(time.replace(fraction, "")), fraction);
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const ageUnits = [
  ["year", unitMs.y],
  ["month", unitMs.mo],
  ["day", unitMs.d],
  ["hour", unitMs.h],
  ["minute", unitMs.m],
];
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

/** @param {number} ms Since 1970. */
export function age(ms) {
  const ahead = ms - now();
  const [unit, size] = ageUnits.find(([, length]) => Math.abs(ahead) >= 2 * length) ?? ["second", 1000];
  return Math.abs(ahead) < 5000 ? "just now" : relative.format(Math.trunc(ahead / size), unit);
}

/** @param {number} ms */
export function duration(ms) {
  const [unit, size] = ageUnits.find(([, length]) => ms >= 2 * length) ?? ["second", 1000];
  return Math.trunc(ms / size).toLocaleString("en", { style: "unit", unit });
}

/**
 * A value at a glance: a fraction is rounded to six digits, but a meter's reading keeps two decimals. Long
 * text loses its middle.
 * @param {Cell | undefined} value
 */
export function brief(value) {
  if (typeof value === "number" && !Number.isInteger(value)) {
    return String(Number(Math.abs(value) >= 1e4 ? value.toFixed(2) : value.toPrecision(6)));
  }
  const text = String(value ?? "");
  return text.length > 60 ? `${text.slice(0, 35)}…${text.slice(-20)}` : text;
}

/**
 * @param {string} column
 * @param {string} [unit]
 */
export function heading(column, unit) {
  return unit ? `${column} (${unit})` : column;
}

/** @param {number} amount */
export function count(amount) {
  return amount.toLocaleString("en", { maximumFractionDigits: amount < 10 ? 1 : 0 });
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${count(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
