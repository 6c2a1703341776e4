// What the server knows of sensors: when they were heard and what they last said; and how their ids are shown.

import { get, groupsForUrl } from "./api.js";
import { make } from "./dom.js";
import { readUnits } from "./table_settings.js";

/** @import { Cell, Query, Result } from "./api.js" */
/** @import { View } from "./view.js" */
/**
 * @typedef {object} Sensor
 * @property {string} table
 * @property {string} id
 * @property {number | null} first
 * @property {number | null} last
 * @property {Map<string, Cell>} latest By column.
 * @property {Map<string, string>} [units] By column. They come with the latest values.
 */

/**
 * The newest value of each of these sensors' columns, among the readings that `query` selects.
 * @param {Query} query
 * @param {string[]} ids
 * @param {AbortSignal} signal
 */
export async function readLatest(query, ids, signal) {
  /** @type {Map<string, Map<string, Cell>>} By sensor and column. */
  const values = new Map();
  /** @type {Set<string>} */
  const columns = new Set();
  for (const sensor of groupsForUrl(ids)) {
    /** @type {Result} */
    const result = await get("v1/latest", { ...query, sensor }, signal);
    const names = result.columns.slice(2);
    for (const name of names) columns.add(name);
    for (const [, id, ...cells] of result.rows) {
      values.set(String(id), new Map(cells.flatMap((cell, i) => (cell === null ? [] : [[names[i], cell]]))));
    }
  }
  return { values, columns: [...columns] };
}

/**
 * The sensors that `query` selects, without their latest values. The table may be `*`.
 * @param {{namespace: string, table: string}} place
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Sensor[]>}
 */
export async function listSensors({ namespace, table }, query, signal) {
  /** @type {{columns: string[], rows: any[][]}} */
  const { columns, rows } = await get("v1/sensors", { namespace, table, epoch: "ms", ...query }, signal);
  return rows
    .map((row) => (columns[0] === "table" ? row : [table, ...row]))
    .map(([table, id, first, last]) => ({ table, id, first, last, latest: new Map() }));
}

/**
 * @param {string} namespace
 * @param {Sensor[]} listed Those of one table are together.
 * @param {AbortSignal} signal
 */
export async function withLatest(namespace, listed, signal) {
  const sensors = [];
  const columns = [];
  for (const table of new Set(listed.map(({ table }) => table))) {
    const own = listed.filter((sensor) => sensor.table === table);
    const ids = own.map(({ id }) => id);
    const [latest, units] = await Promise.all([
      readLatest({ namespace, table }, ids, signal),
      readUnits(namespace, table, signal),
    ]);
    sensors.push(...own.map((sensor) => ({ ...sensor, units, latest: latest.values.get(sensor.id) ?? sensor.latest })));
    columns.push(...latest.columns);
  }
  return { sensors, columns: [...new Set(columns)] };
}

/**
 * The sensors that the view names, in its order.
 * @param {View} view
 * @param {AbortSignal} signal
 */
export async function readChosenSensors(view, signal) {
  /** @type {Sensor[]} */
  const found = [];
  for (const sensor of groupsForUrl(view.sensor)) found.push(...(await listSensors(view, { sensor }, signal)));
  const listed = view.sensor.map(
    (id) =>
      found.find((sensor) => sensor.id === id) ?? { table: view.table, id, first: null, last: null, latest: new Map() },
  );
  return withLatest(view.namespace, listed, signal);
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
