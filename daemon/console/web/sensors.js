// What the server knows of sensors: when they were heard and what they last said; and how their ids are shown.

import { get, groupsForUrl } from "./api.js";
import { make } from "./dom.js";

/** @import { Cell, Query, Result } from "./api.js" */
/** @import { View } from "./view.js" */
/** @typedef {{id: string, first: number | null, last: number | null, latest: Map<string, Cell>}} Sensor */

/**
 * The sensors that `query` selects, with their latest values.
 * @param {View} view
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<{sensors: Sensor[], columns: string[], next: string | null}>}
 */
export async function readSensors({ namespace, table }, query, signal) {
  /** @type {{rows: [string, number | null, number | null][], next: string | null}} */
  const { rows, next } = await get("v1/sensors", { namespace, table, epoch: "ms", ...query }, signal);
  const sensors = new Map(rows.map(([id, first, last]) => [id, { id, first, last, latest: new Map() }]));

  /** @type {Result[]} */
  const results = await Promise.all(
    groupsForUrl([...sensors.keys()]).map((sensor) => get("v1/latest", { namespace, table, sensor }, signal)),
  );
  for (const result of results) {
    for (const [, id, ...cells] of result.rows) {
      const latest = sensors.get(String(id))?.latest;
      cells.forEach((cell, i) => cell === null || latest?.set(result.columns[i + 2], cell));
    }
  }
  const columns = [...new Set(results.flatMap((result) => result.columns.slice(2)))];
  return { sensors: [...sensors.values()], columns, next };
}

/**
 * Like `readSensors`, for the sensors that the view names, in its order.
 * @param {View} view
 * @param {AbortSignal} signal
 */
export async function readChosenSensors(view, signal) {
  const parts = await Promise.all(groupsForUrl(view.sensor).map((sensor) => readSensors(view, { sensor }, signal)));
  const found = parts.flatMap((part) => part.sensors);
  /** @type {Sensor[]} */
  const sensors = view.sensor.map(
    (id) => found.find((sensor) => sensor.id === id) ?? { id, first: null, last: null, latest: new Map() },
  );
  return { sensors, columns: [...new Set(parts.flatMap((part) => part.columns))] };
}

/**
 * An id that wraps between its tags, with their names set back so that the values stand out.
 * @param {string} id
 */
export function sensorLabel(id) {
  if (id === "") return make("i", {}, "no id"); // Readings sent with no tags.
  const tags = id.split(/(?<=,)/).map((tag) => {
    const valueStart = tag.indexOf("=") + 1;
    return make("span", {}, make("small", {}, tag.slice(0, valueStart)), tag.slice(valueStart));
  });
  return make("span", { className: "id" }, ...tags);
}
