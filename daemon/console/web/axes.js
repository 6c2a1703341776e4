// The labels of a chart's axes. The library takes them as markup, so they hold only what is made of numbers here.

import { localTime } from "./format.js";

/** @import { dygraphs } from "dygraphs" */

const months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/**
 * Labels in one notation, with as many digits as tell them apart.
 * @type {dygraphs.Ticker}
 */
export function valueTicks(...range) {
  const ticks = Dygraph.numericTicks(...range).map(({ v }) => Number(v));
  const size = Math.max(...ticks.map(Math.abs));
  const step = Math.abs(ticks[1] - ticks[0]) || size;
  const digits = Math.min(17, Math.ceil(Math.log10(size / step)) + 1) || 1;
  const isExtreme = size >= 1e15 || size < 1e-4;
  const notation = isExtreme ? "scientific" : size >= 1e5 && digits <= 4 ? "compact" : "standard";
  const { format } = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: digits });
  return ticks.map((v) => ({ v, label: Math.abs(v) < step / 1000 ? "0" : format(v) }));
}

/** @param {number | Date} tick */
export function timeLabel(tick) {
  const date = new Date(tick);
  const [day, clock, offset] = localTime(date.getTime()).split(" ");
  if (date.getMilliseconds()) return `${clock.slice(3)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
  if (clock !== "00:00:00") return [clock.replace(/:00$/, ""), offset].join(" ").trim();
  if (day.endsWith("-01-01")) return day.slice(0, 4);
  return `${date.getDate()} ${months[date.getMonth()]}`;
}
