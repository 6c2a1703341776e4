// The chosen sensors over a range of time: a chart for each column, above the table of their readings.

import { exactJson, readReadings } from "./api.js";
import { Chart, swatch } from "./chart.js";
import { choice, find, make, refill } from "./dom.js";
import { brief, durationMs, localTime } from "./format.js";
import { follow } from "./live.js";
import { showReadingsTable } from "./readings_table.js";
import { readChosenSensors, sensorLabel } from "./sensors.js";
import { bandAggregates, bucketWidth, pointsOf } from "./series.js";
import { Task } from "./tasks.js";
import { currentView, go, toggled } from "./view.js";

/** @import { Query } from "./api.js" */
/** @import { Sensor } from "./sensors.js" */
/** @import { View } from "./view.js" */

const defaultCharts = 3;
const panel = find("div", "detail");
const chartHolder = find("div", "charts");
const live = find("button", "live");
const markRange = choice(find("div", "ranges"), showRange);
const loading = new Task();
const listening = new Task();

/** @type {Map<string, Chart>} By column. */
const charts = new Map();
/** @type {string[]} */
let shownColumns = [];
/** From and to in ms: of the charts, and of all that the sensors ever sent. */
let shownSpan = [0, 0];
let wholeSpan = [0, 0];
let stale = false;

export function showDetail() {
  const view = currentView();
  if (view.sensor.length === 0) return hideDetail();
  panel.hidden = false;
  markRange(view.to ? null : view.from);
  live.ariaPressed = String(Boolean(view.live));
  find("button", "zoom-out").disabled = !view.from && !view.to;
  refill(find("div", "chosen"), view.sensor.map(sensorChip));

  if (!loading.outdatedBy([{ ...view, search: "", silent: "" }, chartHolder.clientWidth])) return;
  panel.ariaBusy = "true";
  stale = true;
  const loadIfStale = async (/** @type {AbortSignal} */ signal) => {
    if (!stale) return;
    stale = false;
    try {
      await load(view, signal);
      panel.ariaBusy = "false";
    } catch (error) {
      stale ||= !signal.aborted;
      throw error;
    }
  };
  loading.start(loadIfStale, 500);
  if (view.live) listening.start((signal) => follow(view, () => (stale = true), signal), 2000);
  else listening.stop();
}

export function hideDetail() {
  panel.hidden = true;
  loading.stop();
  listening.stop();
  keepCharts([]);
}

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function load(view, signal) {
  const { sensors, columns } = await readChosenSensors(view, signal);
  const numeric = columns.filter((column) => sensors.some(({ latest }) => isNumeric(latest.get(column))));
  shownColumns = view.column.length ? view.column : (numeric.length ? numeric : columns).slice(0, defaultCharts);
  refill(find("div", "columns"), [...new Set([...columns, ...shownColumns])].map(columnChip));

  wholeSpan = spanOf(sensors);
  shownSpan = [view.from ? timeOf(view.from) : wholeSpan[0], view.to ? timeOf(view.to) : wholeSpan[1]];
  // The server's clock dates the readings, and may be ahead of this one.
  if (view.from && !view.to) shownSpan[1] = Math.max(Date.now(), Math.min(wholeSpan[1], Date.now() + 60_000));

  const { namespace, table, sensor, from, to } = view;
  const selection = { namespace, table, sensor, column: shownColumns, from, to };
  await Promise.all([drawCharts(selection, sensors, signal), showReadingsTable(selection, signal)]);
}

/**
 * @param {Query} selection
 * @param {Sensor[]} sensors
 * @param {AbortSignal} signal
 */
async function drawCharts(selection, sensors, signal) {
  const [from, to] = shownSpan;
  const columns = shownColumns;
  const every = bucketWidth(to - from, chartHolder.clientWidth);
  const query = { ...selection, to: selection.to || isoTime(to + 1), every, agg: bandAggregates, epoch: "ms" };
  const { rows } = await exactJson(await readReadings(query, signal));
  find("span", "span").textContent = `${localTime(from)} to ${localTime(to)} · ${every} buckets`;

  keepCharts(columns);
  const ids = sensors.map(({ id }) => id);
  const start = Math.min(from, rows[0]?.[0] ?? from);
  columns.forEach((column, place) => {
    const chart = charts.get(column) ?? new Chart(chartHolder, column, zoomTo);
    charts.set(column, chart);
    chart.card.style.order = String(place);
    const lines = sensors.map(({ id, latest }) => ({
      label: `Latest of ${id}`,
      value: brief(latest.get(column) ?? "–"),
    }));
    chart.draw(pointsOf(rows, ids, place), lines, [start, to]);
  });
}

/** @param {string[]} columns */
function keepCharts(columns) {
  for (const [column, chart] of charts) {
    if (columns.includes(column)) continue;
    chart.remove();
    charts.delete(column);
  }
}

/** @param {unknown} value */
function isNumeric(value) {
  return value !== undefined && typeof value !== "string";
}

/**
 * From the first reading to the last; a minute around them if they are one.
 * @param {Sensor[]} sensors
 */
function spanOf(sensors) {
  const times = sensors.flatMap(({ first, last }) => (first === null || last === null ? [] : [first, last]));
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [Date.now(), Date.now()];
  return first < last ? [first, last] : [first - 30_000, last + 30_000];
}

/** @param {string} text `now-1h`, or a date with its offset. */
function timeOf(text) {
  const time = text.startsWith("now-") ? Date.now() - durationMs(text.slice(4)) : Date.parse(text);
  if (Number.isNaN(time)) throw new Error(`The address has the time "${text}". Use now-1h or 2024-06-01T12:00Z.`);
  return time;
}

/** @param {number} ms */
function isoTime(ms) {
  return new Date(ms).toISOString();
}

/**
 * @param {number} from
 * @param {number} to
 */
function zoomTo(from, to) {
  go({ from: isoTime(from), to: isoTime(Math.max(to, from + 10)), live: "" });
}

/**
 * A range ends now; or, where that would show nothing, as after importing an old file, at the last reading.
 * @param {string} from `now-1h`, or empty for all.
 */
function showRange(from) {
  loading.stop(); // Choosing the same range again brings it up to date.
  const end = wholeSpan[1] + 1;
  if (!from || currentView().live || timeOf(from) < end) go({ from, to: "" });
  else zoomTo(end - durationMs(from.slice("now-".length)), end);
}

function zoomOut() {
  const [from, to] = shownSpan;
  const [wideFrom, wideTo] = [from - (to - from), to + (to - from)];
  if (wideFrom <= wholeSpan[0] && wideTo >= wholeSpan[1]) go({ from: "", to: "" });
  else zoomTo(wideFrom, Math.min(wideTo, Math.max(to, wholeSpan[1] + 1)));
}

/**
 * @param {string} id
 * @param {number} line
 */
function sensorChip(id, line) {
  const onclick = () => go({ sensor: toggled(currentView().sensor, id) });
  return make("button", { title: `Remove ${id}`, onclick }, swatch(line), sensorLabel(id), "×");
}

/** @param {string} column */
function columnChip(column) {
  const ariaPressed = String(shownColumns.includes(column));
  const onclick = () => go({ column: toggled(shownColumns, column) });
  return make("button", { value: column, ariaPressed, onclick }, make("span", {}, column));
}

find("button", "zoom-out").onclick = zoomOut;
chartHolder.ondblclick = () => go({ from: "", to: "" });
live.onclick = () => {
  const view = currentView();
  const moving = view.from && !view.to;
  go(view.live ? { live: "" } : { live: "true", from: moving ? view.from : "now-15m", to: "" });
};

let resizing = 0;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => panel.hidden || showDetail(), 200);
});
