// The chosen sensors over a range of time: a chart for each column, above the table of their readings.

import { Chart } from "./chart.js";
import { openChore } from "./chore.js";
import { computation, nameOf } from "./computed.js";
import { connection } from "./connection.js";
import { deletion } from "./delete_reading.js";
import { find, make, refill, selectOption } from "./dom.js";
import { planCharts, readPictures } from "./pictures.js";
import { swatch } from "./plots.js";
import { rangeOf, showRange, showRangeChoice, widen, zoomTo } from "./range.js";
import { hideReadingsTable, readReadingsTable } from "./readings_table.js";
import { labelling, renaming } from "./sensor_changes.js";
import { readChosenSensors, sensorLabel } from "./sensors.js";
import { unitsChange } from "./table_settings.js";
import { Task } from "./tasks.js";
import { currentView, go, reloads, toggled, toggleSensor } from "./view.js";

/** @import { Sensor } from "./sensors.js" */
/** @import { Picture } from "./series.js" */
/** @import { View } from "./view.js" */

const defaultCharts = 3;
const livePeriodMs = 1000;
const panel = find("div", "detail");
const chartHolder = find("div", "charts");
const menus = { agg: find("select", "agg"), every: find("select", "every") };
const [rename, label] = [find("button", "rename"), find("button", "label")];
const loading = new Task();

/** @type {import("./chart.js").Actions} */
const chartActions = {
  zoom: zoomTo,
  widen,
  deleteAmong: (column, times) => openChore((signal) => deletion(currentView(), column, times, signal)),
};

/** @type {Map<string, Chart>} By `keyOf`. */
const charts = new Map();
/** @type {string[]} */
let shownColumns = [];

export function showDetail() {
  const view = currentView();
  if (view.sensor.length === 0) return hideDetail();
  panel.hidden = false;
  showRangeChoice(view);
  rename.hidden = label.hidden = view.sensor.length > 1;
  selectOption(menus.agg, view.agg);
  selectOption(menus.every, view.every);
  refill(find("div", "formulas"), [...view.derive, ...view.compute].map(formulaChip));
  refill(find("div", "chosen"), view.sensor.map(sensorChip));

  if (!loading.outdatedBy([{ ...view, search: "", silent: "", everywhere: "" }, reloads(), chartHolder.clientWidth]))
    return;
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
  hideReadingsTable();
}

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function load(view, signal) {
  const { sensors, columns } = await readChosenSensors(view, signal);
  shownColumns = columnsToShow(view, sensors, columns);
  refill(find("div", "columns"), columns.map(columnChip));

  const textColumns = columns.filter((column) => sensors.some(({ latest }) => typeof latest.get(column) === "string"));
  const plan = planCharts(
    view,
    { column: shownColumns, textColumns, units: sensors[0].units },
    rangeOf(view, sensors),
    chartHolder.clientWidth,
  );
  const [pictures, showTable] = await Promise.all([readPictures(plan, signal), readReadingsTable(plan, signal)]);
  signal.throwIfAborted();
  showRange(plan.range, plan.every);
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
  const chosen = view.column.filter((column) => [...columns, ...view.derive.map(nameOf)].includes(column));
  const numeric = columns.filter((column) => sensors.some(({ latest }) => isNumeric(latest.get(column))));
  return chosen.length ? chosen : (numeric.length ? numeric : columns).slice(0, defaultCharts);
}

/** @param {unknown} value */
function isNumeric(value) {
  return value !== undefined && typeof value !== "string";
}

/** @param {Picture} picture */
function keyOf({ kind, column, title }) {
  return JSON.stringify([kind, column, title]);
}

/** @param {Picture[]} pictures */
function drawCharts(pictures) {
  const keys = pictures.map(keyOf);
  for (const [key, chart] of charts) {
    if (keys.includes(key)) continue;
    chart.remove();
    charts.delete(key);
  }
  // All are placed before any is drawn, because their number sets their height.
  const placed = keys.map((key, place) => {
    const chart = charts.get(key) ?? new Chart(chartHolder, chartActions);
    charts.set(key, chart);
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

/** @param {string} formula */
function formulaChip(formula) {
  const onclick = () => {
    const { derive, compute } = currentView();
    go({ derive: derive.filter((other) => other !== formula), compute: compute.filter((other) => other !== formula) });
  };
  return make("button", { value: formula, title: `Remove ${formula}`, onclick }, make("span", {}, formula), "×");
}

for (const [name, menu] of Object.entries(menus)) menu.onchange = () => go({ [name]: menu.value });
find("button", "compute").onclick = () => openChore(() => computation(currentView(), shownColumns));
rename.onclick = () => openChore(() => renaming(currentView()));
label.onclick = () => openChore((signal) => labelling(currentView(), signal));
find("button", "units").onclick = () => {
  const view = currentView();
  const stored = shownColumns.filter((column) => !view.derive.map(nameOf).includes(column));
  openChore((signal) => unitsChange(view, stored, signal));
};
chartHolder.ondblclick = (/** @type {Event} */ { target }) =>
  target instanceof Element && target.closest(".frame") && go({ from: "", to: "" });
connection.addEventListener("change", () => currentView().live && (panel.ariaBusy = "true"));

let resizing = 0;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => panel.checkVisibility() && showDetail(), 200);
});
