// The range of time on screen. It is worked out once for each load, as two fixed moments, which the charts, the table,
// the downloads and the labels all share.

import { now } from "./clock.js";
import { choice, find } from "./dom.js";
import { durationMs, localTime } from "./format.js";
import { currentView, go } from "./view.js";

/** @import { Sensor } from "./sensors.js" */
/** @import { View } from "./view.js" */
/**
 * @typedef {object} Range In ms since 1970.
 * @property {number} from
 * @property {number} to Not included.
 * @property {{from: string, to: string}} bounds The same, for a query.
 * @property {[number, number]} whole That of all the sensors' readings.
 * @property {string} note What would otherwise be a surprise.
 */

const fields = { from: find("input", "from"), to: find("input", "to") };
const markPreset = choice(find("div", "ranges"), (from) => go({ from, to: "" }, { reload: true }));
const live = find("button", "live");
const zoomOut = find("button", "zoom-out");

/** @type {Range | null} */
let shown = null;

/** @param {number} ms */
export function isoTime(ms) {
  return new Date(ms).toISOString();
}

/** @param {string} text */
const isRelative = (text) => text.startsWith("now");

/**
 * @param {string} text `now-1h`, or a date, which is local unless it has an offset.
 * @param {number} present
 */
function timeOf(text, present) {
  const [, day, clock = "00:00", offset = ""] =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:[\d:.]+) ?(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const ago = text === "now" ? 0 : text.startsWith("now-") ? durationMs(text.slice("now-".length)) : NaN;
  const time = day ? Date.parse(`${day}T${clock}${offset}`) : new Date(present - ago).getTime();
  if (Number.isNaN(time)) throw new Error(`"${text}" is not a time. Use 2024-06-01 14:00, or now-1h.`);
  return time;
}

/**
 * @param {View} view
 * @param {Sensor[]} sensors As they stand now.
 * @returns {Range}
 */
export function rangeOf(view, sensors) {
  const present = now() + 1;
  const times = sensors.flatMap(({ first, last }) => (first === null || last === null ? [] : [first, last]));
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [present, present];
  const margin = first < last ? 0 : 30_000;
  /** @type {[number, number]} */
  const whole = [first - margin, last + 1 + margin];

  let to = view.to ? timeOf(view.to, present) : view.from ? present : whole[1];
  let from = view.from ? timeOf(view.from, present) : Math.min(whole[0], to - 1);
  if (from >= to) throw new Error(`The range ends at ${localTime(to)}, which is not after its start.`);
  let note = "";
  if (isRelative(view.from) && !view.to && !view.live && last < from) {
    [from, to] = [last + 1 - (to - from), last + 1];
    note = "Ends at the last reading";
  } else if (!view.to && last > present + 60_000) {
    note = `Some readings are dated ahead, up to ${localTime(last)}`;
  }
  // A summary starts before its first reading, so "All" has no lower bound.
  return { from, to, bounds: { from: view.from && isoTime(from), to: isoTime(to) }, whole, note };
}

/** @param {View} view */
export function showRangeChoice(view) {
  markPreset(view.to ? null : view.from);
  live.ariaPressed = String(Boolean(view.live));
  zoomOut.disabled = !view.from && !view.to;
}

/**
 * To be called as what was read for `range` is drawn.
 * @param {Range} range
 * @param {string} buckets Their width.
 */
export function showRange(range, buckets) {
  shown = range;
  for (const end of /** @type {const} */ (["from", "to"])) {
    const field = fields[end];
    const isBeingEdited =
      field === document.activeElement && (currentView().live || field.value !== field.defaultValue);
    if (!isBeingEdited) field.value = field.defaultValue = localTime(range[end]);
  }
  find("span", "span").textContent = [range.note, `${buckets} buckets`].filter(Boolean).join(" · ");
}

/**
 * @param {number} from
 * @param {number} to
 */
export function zoomTo(from, to) {
  const step = to - from > 60_000 ? 1000 : 1; // The fields show whole seconds.
  const start = Math.floor(from / step) * step;
  go({ from: isoTime(start), to: isoTime(Math.max(Math.ceil(to / step) * step, start + 10)), live: "" });
}

export function widen() {
  if (!shown) return;
  const { from, to, whole } = shown;
  const [wideFrom, wideTo] = [from - (to - from), to + (to - from)];
  if (wideFrom <= whole[0] && wideTo >= whole[1]) go({ from: "", to: "" });
  else zoomTo(wideFrom, Math.min(wideTo, Math.max(to, whole[1])));
}

/**
 * Takes the time that was typed for one end. The other stays where it is on screen.
 * @param {"from" | "to"} end
 */
function takeField(end) {
  const field = fields[end];
  const text = field.value.trim();
  try {
    const time = text && timeOf(text, now());
    const typed = time === "" || isRelative(text) ? text : isoTime(time); // An address means the same in any zone.
    field.defaultValue = field.value;
    const view = currentView();
    if (end === "to") go({ from: view.from && (shown?.bounds.from ?? view.from), to: typed, live: "" });
    else go({ from: typed, to: isRelative(text) || view.live ? "" : (shown?.bounds.to ?? view.to) });
  } catch (error) {
    field.setCustomValidity(/** @type {Error} */ (error).message);
    field.reportValidity();
  }
}

for (const end of /** @type {const} */ (["from", "to"])) {
  fields[end].onchange = () => takeField(end);
  fields[end].oninput = () => fields[end].setCustomValidity("");
}
zoomOut.onclick = widen;
live.onclick = () => {
  const { from, to, live } = currentView();
  go(live ? { live: "" } : { live: "true", from: from && !to ? from : "now-15m", to: "" });
};
