// The searchable list of sensors, and the table of their latest values. The server searches and pages, so the size
// of the fleet does not matter here.

import { swatch } from "./chart.js";
import { find, make, refill, selectOption } from "./dom.js";
import { age, brief, count, counted, localTime } from "./format.js";
import { figure, maxGridColumns, showGrid } from "./grid.js";
import { readSensors, sensorLabel } from "./sensors.js";
import { Task } from "./tasks.js";
import { currentView, go, toggled } from "./view.js";

/** @import { Sensor } from "./sensors.js" */

const pageSize = 50;
const search = find("input", "search");
const silent = find("select", "silent");
const list = find("ul", "sensors");
const latest = find("div", "latest");
const back = find("button", "sensors-back");
const more = find("button", "sensors-more");
const task = new Task();

/** @type {string[]} The cursors that led to this page. */
let cursors = [];
/** @type {Awaited<ReturnType<typeof readSensors>> | null} */
let page = null;

export function showSensorList() {
  const view = currentView();
  if (document.activeElement !== search) search.value = view.search;
  selectOption(silent, view.silent);
  find("section", "overview").hidden = view.sensor.length > 0;
  if (task.outdatedBy([view.namespace, view.table, view.search, view.silent])) turnTo([]);
  else draw();
}

export function hideSensorList() {
  task.stop();
  page = null;
}

/** @param {string[]} trail */
function turnTo(trail) {
  const view = currentView();
  const query = { search: view.search.trim(), silent: view.silent, limit: pageSize, cursor: trail.at(-1) ?? "" };
  task.start(async (signal) => {
    page = await readSensors(view, query, signal).catch((error) => {
      // What is listed would pass for the answer to this new question.
      if (!signal.aborted && cursors !== trail) {
        page = null;
        for (const stale of [list, latest, find("span", "sensor-count")]) stale.replaceChildren();
      }
      throw error;
    });
    if (cursors !== trail) list.scrollTop = 0;
    cursors = trail;
    draw();
  }, 5000);
}

function draw() {
  if (!page) return;
  const { sensors, columns, next } = page;
  const view = currentView();
  const nothing = view.search ? "No sensor matches." : view.silent ? "No sensor has gone silent." : "No sensors yet.";
  const items = sensors.map((sensor) => make("li", {}, entry(sensor, view.sensor.indexOf(sensor.id))));
  refill(list, items.length ? items : [make("li", { className: "empty" }, nothing)]);

  const skipped = cursors.length * pageSize;
  const paged = skipped > 0 || next !== null;
  find("span", "sensor-count").textContent = paged
    ? `Sensors ${count(skipped + 1)} to ${count(skipped + sensors.length)}`
    : counted(sensors.length, "sensor");
  Object.assign(back, { hidden: !paged, disabled: skipped === 0 });
  Object.assign(more, { hidden: !paged, disabled: next === null });

  if (view.sensor.length > 0) return;
  const rows = sensors.map((sensor) => [
    make("button", { className: "link", value: sensor.id, title: sensor.id, onclick: pick }, sensorLabel(sensor.id)),
    lastHeard(sensor),
    ...columns.slice(0, maxGridColumns).map((column) => {
      const value = sensor.latest.get(column) ?? null;
      return typeof value === "number" ? figure(brief(value), String(value)) : value;
    }),
  ]);
  showGrid(latest, ["sensor", "last heard", ...columns], rows, nothing);
}

/**
 * @param {Sensor} sensor
 * @param {number} place Among the charted sensors, or -1.
 */
function entry(sensor, place) {
  const values = [...sensor.latest].slice(0, 4).map(([column, value]) => `${column} ${brief(value)}`);
  return make(
    "button",
    { value: sensor.id, title: sensor.id, ariaPressed: String(place >= 0), onclick: pick },
    swatch(place),
    make("strong", {}, sensorLabel(sensor.id)),
    lastHeard(sensor),
    make("small", {}, values.join(" · ")),
  );
}

/** @param {Sensor} sensor */
function lastHeard({ last }) {
  if (last === null) return make("time", { className: "silent" }, "never");
  const overdue = Date.now() - last > 3_600_000;
  return make("time", { className: overdue ? "silent" : "", title: localTime(last) }, age(last));
}

/** @param {Event} event */
function pick({ currentTarget }) {
  go({ sensor: toggled(currentView().sensor, /** @type {HTMLButtonElement} */ (currentTarget).value) });
}

let typing = 0;
search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ search: search.value }, { replace: true }), 80);
};
silent.onchange = () => go({ silent: silent.value });
back.onclick = () => turnTo(cursors.slice(0, -1));
more.onclick = () => page?.next && turnTo([...cursors, page.next]);
