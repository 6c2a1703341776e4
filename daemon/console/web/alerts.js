// The alerts that are firing: a count on every page, and the sensors in Status.

import { get } from "./api.js";
import { find, make } from "./dom.js";
import { count, counted, localTime } from "./format.js";
import { rounded, showGrid } from "./grid.js";
import { sensorLabel } from "./sensors.js";
import { Task } from "./tasks.js";
import { goAfresh } from "./view.js";

/** @import { Cell } from "./api.js" */
/**
 * @typedef {object} Alert
 * @property {string} name
 * @property {string} namespace
 * @property {string} state
 * @property {number} firing
 * @property {number} pending
 * @property {{table: string, sensor: string, state: string, since: string, value: Cell}[]} sensors
 * @property {string | null} [problem]
 */

const urgency = ["firing", "pending", "ok"];
const task = new Task();

/** @param {boolean} mayRead */
export function watchAlerts(mayRead) {
  if (!task.outdatedBy(mayRead)) return;
  if (mayRead) task.start(async (signal) => show((await get("v1/alerts", { limit: 20 }, signal)).alerts), 3000);
  else show([]);
}

/** @param {string} state */
const stateLabel = (state) => make("span", { className: `state ${state}` }, state);

/** @param {Alert} alert */
function rowsOf({ name, namespace, state, firing, pending, sensors, problem }) {
  const rows = sensors.map(({ table, sensor, state, since, value }) => {
    const onclick = () => goAfresh({ namespace, table, sensor: [sensor] });
    const link = make("button", { className: "link", name: table, value: sensor, onclick }, sensorLabel(sensor));
    return [name, stateLabel(state), link, rounded(value), make("time", {}, localTime(Date.parse(since)))];
  });
  const unlisted = firing + pending - sensors.length;
  if (unlisted > 0) rows.push([name, "", `and ${count(unlisted)} more`]);
  if (problem) rows.push([name, stateLabel("problem"), problem]);
  return rows.length ? rows : [[name, stateLabel(state)]];
}

/** @param {Alert[]} alerts */
function show(alerts) {
  const firing = alerts.reduce((sum, alert) => sum + alert.firing, 0);
  const badge = { textContent: `${count(firing)} firing`, title: counted(firing, "sensor"), hidden: firing === 0 };
  Object.assign(find("b", "alerts-badge"), badge);
  find("section", "alerts-card").hidden = alerts.length === 0;
  const rows = alerts.sort((a, b) => urgency.indexOf(a.state) - urgency.indexOf(b.state)).flatMap(rowsOf);
  showGrid(find("div", "alerts"), ["alert", "state", "sensor", "value", "since"], rows, "");
}
