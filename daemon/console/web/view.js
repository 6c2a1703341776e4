// What the console shows. It lives in the URL's fragment, so a view can be bookmarked, shared and gone back to.

const defaults = {
  page: "explore",
  namespace: "",
  table: "",
  search: "",
  silent: "",
  sensor: /** @type {string[]} */ ([]),
  column: /** @type {string[]} */ ([]),
  /** `now-1h`, a date, or empty for the first reading. */
  from: "",
  to: "",
  live: "",
  shape: "rows",
  every: "",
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
 * Adds a sensor to the charts, or takes it off. The choice of columns goes with the last one.
 * @param {string} id
 */
export function toggleSensor(id) {
  const sensor = toggled(currentView().sensor, id);
  go(sensor.length ? { sensor } : { sensor, column: [] });
}
