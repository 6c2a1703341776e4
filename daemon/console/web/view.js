// What the console shows. It lives in the URL's fragment, so a view can be bookmarked, shared and gone back to.

const defaults = {
  page: "explore",
  namespace: "",
  table: "",
  search: "",
  silent: "",
  /** Lists the sensors of every table. */
  everywhere: "",
  sensor: /** @type {string[]} */ ([]),
  column: /** @type {string[]} */ ([]),
  /** Computed lines, as `NAME=EXPRESSION`: of a reading's columns, and of the sensors. */
  derive: /** @type {string[]} */ ([]),
  compute: /** @type {string[]} */ ([]),
  /** `now-1h`, a date, or empty for the first reading. */
  from: "",
  to: "",
  live: "",
  shape: "rows",
  every: "",
  /** Empty for the mean with its band. */
  agg: "",
};

/** @typedef {typeof defaults} View */

let reloadCount = 0;

/** How often the same view has been asked for afresh. */
export const reloads = () => reloadCount;

/** @returns {View} */
export function currentView() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(defaults).map(([name, fallback]) => [
    name,
    Array.isArray(fallback) ? [...new Set(given.getAll(name))] : given.get(name) || fallback,
  ]);
  return Object.fromEntries(entries);
}

/**
 * @param {Partial<View>} changes
 * @param {{replace?: boolean, reload?: boolean}} options `replace` keeps the step out of the browser's history;
 *   `reload` reads all again, even if nothing changes.
 */
export function go(changes, { replace = false, reload = false } = {}) {
  if (reload) reloadCount++;
  const view = { ...currentView(), ...changes };
  const fragment = new URLSearchParams();
  for (const name of /** @type {(keyof View)[]} */ (Object.keys(defaults))) {
    if (view[name] === defaults[name]) continue;
    for (const value of [view[name]].flat()) fragment.append(name, value);
  }
  history[replace || location.hash === `#${fragment}` ? "replaceState" : "pushState"](null, "", `#${fragment}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * Opens a table, and forgets all that was chosen in the previous one.
 * @param {Partial<View>} view
 */
export function goAfresh(view) {
  go({ ...defaults, ...view });
}

/**
 * `list` with `item` added, or taken out if it was there.
 * @param {string[]} list
 * @param {string} item
 */
export function toggled(list, item) {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

/**
 * Adds a sensor to the charts, or takes it off. What was chosen for the sensors goes with the last one, and with the
 * table.
 * @param {string} id
 * @param {string} [table]
 */
export function toggleSensor(id, table = currentView().table) {
  const view = currentView();
  const { column, derive, compute, agg } = defaults;
  const sensor = table === view.table ? toggled(view.sensor, id) : [id];
  if (table !== view.table || sensor.length === 0) go({ table, sensor, column, derive, compute, agg });
  else go({ sensor, compute: sensor.includes(id) ? view.compute : compute });
}
