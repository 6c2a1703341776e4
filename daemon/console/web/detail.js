// The chosen sensors over a range of time: a chart for each column, above the table of their readings.

import { Chart } from "./chart.js";
import { connection } from "./connection.js";
import { find, make, refill } from "./dom.js";
import { readPictures } from "./pictures.js";
import { swatch } from "./plots.js";
import { rangeOf, showRange, showRangeChoice, widen, zoomTo } from "./range.js";
import { readReadingsTable } from "./readings_table.js";
import { readChosenSensors, sensorLabel } from "./sensors.js";
import { Task } from "./tasks.js";
import { currentView, go, reloads, toggled, toggleSensor } from "./view.js";

/** @import { Sensor } from "./sensors.js" */
/** @import { Picture } from "./series.js" */
/** @import { View } from "./view.js" */

const defaultCharts = 3;
const livePeriodMs = 1000;
const panel = find("div", "detail");
const chartHolder = find("div", "charts");
const loading = new Task();

/** @type {Map<string, Chart>} By title. */
const charts = new Map();
/** @type {string[]} */
let shownColumns = [];

export function showDetail() {
  const view = currentView();
  if (view.sensor.length === 0) return hideDetail();
  panel.hidden = false;
  showRangeChoice(view);
  refill(find("div", "chosen"), view.sensor.map(sensorChip));

  if (!loading.outdatedBy([{ ...view, search: "", silent: "" }, reloads(), chartHolder.clientWidth])) return;
  panel.ariaBusy = "true";
  const work = async (/** @type {AbortSignal} */ signal) => {
    try {
      await load(view, signal);
      panel.ariaBusy = "false";
    } catch (error) {
      if (!signal.aborted) panel.ariaBusy = "true";
      throw error;
    }
  };
  // Live reads the whole range each time, so nothing that came late or during an outage is missed.
  loading.start(work, view.live ? livePeriodMs : undefined);
}

export function hideDetail() {
  panel.hidden = true;
  loading.stop();
  drawCharts([]);
  find("div", "readings").replaceChildren();
}

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function load(view, signal) {
  const { sensors, columns } = await readChosenSensors(view, signal);
  shownColumns = columnsToShow(view, sensors, columns);
  refill(find("div", "columns"), columns.map(columnChip));

  const range = rangeOf(view, sensors);
  const { namespace, table, sensor } = view;
  const selection = { namespace, table, sensor, column: shownColumns, ...range.bounds };
  const [{ pictures, every }, showTable] = await Promise.all([
    readPictures(selection, range, chartHolder.clientWidth, signal),
    readReadingsTable(view, selection, signal),
  ]);
  signal.throwIfAborted();
  showRange(range, every);
  drawCharts(pictures);
  showTable();
}

/**
 * Those chosen that these sensors have, or else their first few of numbers.
 * @param {View} view
 * @param {Sensor[]} sensors
 * @param {string[]} columns
 */
function columnsToShow(view, sensors, columns) {
  const chosen = view.column.filter((column) => columns.includes(column));
  const numeric = columns.filter((column) => sensors.some(({ latest }) => isNumeric(latest.get(column))));
  return chosen.length ? chosen : (numeric.length ? numeric : columns).slice(0, defaultCharts);
}

/** @param {unknown} value */
function isNumeric(value) {
  return value !== undefined && typeof value !== "string";
}

/** @param {Picture[]} pictures */
function drawCharts(pictures) {
  for (const [title, chart] of charts) {
    if (pictures.some((picture) => picture.title === title)) continue;
    chart.remove();
    charts.delete(title);
  }
  // All are placed before any is drawn, because their number sets their height.
  const placed = pictures.map(({ title }, place) => {
    const chart = charts.get(title) ?? new Chart(chartHolder, { zoom: zoomTo, widen });
    charts.set(title, chart);
    if (chartHolder.children[place] !== chart.card) chartHolder.children[place].before(chart.card);
    return chart;
  });
  placed.forEach((chart, place) => chart.draw(pictures[place]));
}

/**
 * @param {string} id
 * @param {number} line
 */
function sensorChip(id, line) {
  const onclick = () => toggleSensor(id);
  return make("button", { value: id, title: `Remove ${id}`, onclick }, swatch(line), sensorLabel(id), "×");
}

/** @param {string} column */
function columnChip(column) {
  const ariaPressed = String(shownColumns.includes(column));
  const onclick = () => go({ column: toggled(shownColumns, column) });
  return make("button", { value: column, ariaPressed, onclick }, make("span", {}, column));
}

chartHolder.ondblclick = (/** @type {Event} */ { target }) =>
  target instanceof Element && target.closest(".frame") && go({ from: "", to: "" });
connection.addEventListener("change", () => currentView().live && (panel.ariaBusy = "true"));

let resizing = 0;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => panel.checkVisibility() && showDetail(), 200);
});
