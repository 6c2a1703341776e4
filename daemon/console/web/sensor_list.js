// The searchable list of sensors, and the table of their latest values. The server searches and pages, so the size
// of the fleet does not matter here.

import { now } from "./clock.js";
import { find, make, refill, selectOption } from "./dom.js";
import { age, brief, count, counted, heading, localTime } from "./format.js";
import { maxGridColumns, rounded, showGrid } from "./grid.js";
import { swatch } from "./plots.js";
import { listSensors, sensorLabel, withLatest } from "./sensors.js";
import { Task } from "./tasks.js";
import { currentView, go, reloads, toggleSensor } from "./view.js";

/** @import { Sensor } from "./sensors.js" */
/** @import { View } from "./view.js" */

const pageSize = 50;
const search = find("input", "search");
const silent = find("select", "silent");
const everywhere = find("input", "everywhere");
const list = find("ul", "sensors");
const latest = find("div", "latest");
const back = find("button", "sensors-back");
const more = find("button", "sensors-more");
const task = new Task();

/** @type {{sensors: Sensor[], columns: string[], skipped: number, hasMore: boolean} | null} */
let page = null;

export function showSensorList() {
  const view = currentView();
  if (document.activeElement !== search) search.value = view.search;
  selectOption(silent, view.silent);
  everywhere.checked = Boolean(view.everywhere);
  find("section", "overview").hidden = view.sensor.length > 0;
  if (task.outdatedBy([placeOf(view), view.search, view.silent, reloads()])) turnTo(0);
  else draw();
}

/** @param {View} view */
function placeOf({ namespace, table, everywhere }) {
  return { namespace, table: everywhere ? "*" : table };
}

export function hideSensorList() {
  task.stop();
  clear();
}

/**
 * Each load lists from the start, because a cursor keeps the clock of its first page and "silent for" would not move.
 * @param {number} wanted How many sensors to skip.
 */
function turnTo(wanted) {
  const view = currentView();
  const query = { search: view.search.trim(), silent: view.silent, limit: wanted + pageSize + 1 };
  let isNew = true;
  task.start(async (signal) => {
    try {
      const listed = await listSensors(placeOf(view), query, signal);
      const skipped = Math.min(wanted, pageSize * Math.floor(Math.max(0, listed.length - 1) / pageSize));
      const shown = await withLatest(view.namespace, listed.slice(skipped, skipped + pageSize), signal);
      page = { ...shown, skipped, hasMore: listed.length > skipped + pageSize };
    } catch (error) {
      // What is listed would pass for the answer to this new question.
      if (!signal.aborted && isNew) clear();
      throw error;
    }
    if (isNew) list.scrollTop = 0;
    isNew = false;
    draw();
  }, 5000);
}

function clear() {
  page = null;
  back.hidden = more.hidden = true;
  for (const stale of [list, latest, find("span", "sensor-count")]) stale.replaceChildren();
}

function draw() {
  if (!page) return;
  const { sensors, columns, skipped, hasMore } = page;
  const view = currentView();
  const unmatched = view.everywhere ? "No sensor matches." : "No sensor of this table matches.";
  const nothing = view.search ? unmatched : view.silent ? "No sensor has gone silent." : "No sensors yet.";
  const items = sensors.map((sensor) => make("li", {}, entry(sensor, view)));
  refill(list, items.length ? items : [make("li", { className: "empty" }, nothing)]);

  const paged = skipped > 0 || hasMore;
  find("span", "sensor-count").textContent = paged
    ? `Sensors ${count(skipped + 1)} to ${count(skipped + sensors.length)}`
    : counted(sensors.length, "sensor");
  Object.assign(back, { hidden: !paged, disabled: skipped === 0 });
  Object.assign(more, { hidden: !paged, disabled: !hasMore });

  if (view.sensor.length > 0) return;
  const rows = sensors.map((sensor) => [
    make("button", { className: "link", ...picking(sensor) }, ...label(sensor, view)),
    lastHeard(sensor),
    ...columns.slice(0, maxGridColumns).map((column) => rounded(sensor.latest.get(column) ?? null)),
  ]);
  const headings = columns.map((column) => {
    const units = new Set(sensors.filter(({ latest }) => latest.has(column)).map(({ units }) => units?.get(column)));
    return heading(column, units.size === 1 ? [...units][0] : ""); // Tables may disagree.
  });
  showGrid(latest, ["sensor", "last heard", ...headings], rows, nothing);
}

/**
 * @param {Sensor} sensor
 * @param {View} view
 */
function entry(sensor, view) {
  const place = sensor.table === view.table ? view.sensor.indexOf(sensor.id) : -1;
  const values = [...sensor.latest]
    .slice(0, 4)
    .map(([column, value]) => `${column} ${brief(value)} ${sensor.units?.get(column) ?? ""}`.trim());
  return make(
    "button",
    { ...picking(sensor), ariaPressed: String(place >= 0) },
    swatch(place),
    make("strong", {}, ...label(sensor, view)),
    lastHeard(sensor),
    make("small", {}, values.join(" · ")),
  );
}

/** @param {Sensor} sensor */
function lastHeard({ last }) {
  if (last === null) return make("time", { className: "silent" }, "never");
  const overdue = now() - last > 3_600_000;
  return make("time", { className: overdue ? "silent" : "", title: localTime(last) }, age(last));
}

/**
 * @param {Sensor} sensor
 * @param {View} view
 */
function label({ table, id }, view) {
  return view.everywhere ? [make("small", { className: "table" }, table), sensorLabel(id)] : [sensorLabel(id)];
}

/**
 * The properties of a button that picks a sensor.
 * @param {Sensor} sensor
 */
function picking({ table, id }) {
  return { name: table, value: id, onclick: () => toggleSensor(id, table) };
}

let typing = 0;
search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ search: search.value }, { replace: true }), 80);
};
silent.onchange = () => go({ silent: silent.value });
everywhere.onchange = () => go({ everywhere: everywhere.checked ? "true" : "" });
back.onclick = () => page && turnTo(page.skipped - pageSize);
more.onclick = () => page && turnTo(page.skipped + pageSize);
