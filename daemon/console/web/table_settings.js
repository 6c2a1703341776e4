// Reads and changes a table's settings: how long it keeps readings and summaries, and its columns' units.

import { change, get, Refusal } from "./api.js";
import { hint, labelled } from "./chore.js";
import { make, selectOption } from "./dom.js";
import { counted } from "./format.js";

/** @import { Chore } from "./chore.js" */
/** @typedef {{retention: string | null, summary: {every: string, retention: string | null} | null}} Settings */

/** @param {string} table */
const pathOf = (table) => `v1/tables/${encodeURIComponent(table)}`;

/**
 * @param {string} namespace
 * @param {string} table
 * @param {AbortSignal} signal
 * @returns {Promise<Settings & {units: Record<string, string>}>}
 */
export async function readSettings(namespace, table, signal) {
  return (await get(pathOf(table), { namespace }, signal)).settings;
}

/** @param {Settings} settings */
export function describeRetention({ retention, summary }) {
  const kept = (/** @type {string | null} */ duration) => `for ${duration ?? "ever"}`;
  return kept(retention) + (summary ? `; ${summary.every} summaries ${kept(summary.retention)}` : "");
}

/**
 * @param {string} namespace
 * @param {string} table
 * @param {AbortSignal} signal
 * @returns {Promise<Chore>}
 */
export async function retentionChange(namespace, table, signal) {
  const before = await readSettings(namespace, table, signal);
  const placeholder = "For ever; or 30d, 6mo, 2y";
  const readings = make("input", { name: "retention", value: before.retention ?? "", placeholder });
  const summaries = make("input", { name: "summary_retention", value: before.summary?.retention ?? "", placeholder });
  const widths = [
    new Option("Nothing", ""),
    new Option("A summary of each 15 minutes", "15m"),
    new Option("A summary of each hour", "1h"),
  ];
  const every = make("select", { name: "every", onchange: () => (summaries.disabled = !every.value) }, ...widths);
  selectOption(every, before.summary?.every ?? "");
  summaries.disabled = !every.value;
  return {
    title: `What ${table} keeps`,
    fields: [
      labelled("Keep readings for", readings),
      labelled("After that, keep", every),
      labelled("Keep summaries for", summaries),
      hint("Charts go on working from summaries. Note that 6m is six minutes, and 6mo six months."),
    ],
    verb: "Save",
    async plan() {
      const summary = every.value ? { every: every.value, retention: summaries.value.trim() || null } : null;
      const settings = { retention: readings.value.trim() || null, summary };
      const { deleted } = await change("PUT", pathOf(table), { namespace, dry_run: "true" }, settings);
      const left = summary ? " Readings that expire leave their summaries." : "";
      const text = `This deletes ${counted(deleted, "value")} now, for good.${left}`;
      return {
        warning: deleted > 0 ? { text, verb: "Delete and save" } : undefined,
        async apply() {
          await change("PUT", pathOf(table), { namespace, confirm: String(deleted > 0) }, settings);
          return { done: `${table} keeps readings ${describeRetention(settings)}` };
        },
      };
    },
  };
}

/**
 * By column. A table that cannot be described has none, and its readings may still be shown.
 * @param {string} namespace
 * @param {string} table
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, string>>}
 */
export async function readUnits(namespace, table, signal) {
  try {
    return new Map(Object.entries((await readSettings(namespace, table, signal)).units));
  } catch (error) {
    if (error instanceof Refusal && error.status !== 401) return new Map();
    throw error;
  }
}

/**
 * @param {{namespace: string, table: string}} place
 * @param {string[]} columns
 * @param {AbortSignal} signal
 * @returns {Promise<Chore>}
 */
export async function unitsChange({ namespace, table }, columns, signal) {
  const before = await readUnits(namespace, table, signal);
  const fields = columns.map((name) => make("input", { value: before.get(name) ?? "", placeholder: "None" }));
  return {
    title: "Units of the charted columns",
    fields: [
      ...fields.map((field, place) => labelled(columns[place], field)),
      hint(`A unit holds for every sensor of ${table}. It is a label: no value is converted.`),
    ],
    verb: "Save",
    plan: async () => ({
      async apply() {
        const units = Object.fromEntries(columns.map((name, place) => [name, fields[place].value.trim() || null]));
        await change("PUT", pathOf(table), { namespace }, { units });
        return { done: "Saved the units" };
      },
    }),
  };
}
