// Renames, merges and labels a sensor.

import { change, get } from "./api.js";
import { hint, labelled } from "./chore.js";
import { make } from "./dom.js";
import { counted } from "./format.js";

/** @import { Chore } from "./chore.js" */
/** @import { View } from "./view.js" */

/**
 * @param {View} view Of one sensor.
 * @returns {Chore}
 */
export function renaming({ namespace, table, sensor }) {
  const name = make("input", { name: "as", value: sensor[0], required: true, spellcheck: false });
  const merge = make("input", { name: "merge", type: "checkbox" });
  return {
    title: `Rename ${sensor[0]}`,
    fields: [
      labelled("New id", name),
      make("label", { className: "option" }, merge, "Merge it into a sensor that already has this id"),
      hint("What is still sent under the old id stays there, so change the sender first."),
    ],
    verb: "Check",
    async plan() {
      const query = { namespace, table, sensor, as: name.value.trim(), merge: String(merge.checked) };
      const { moved } = await change("POST", "v1/rename", { ...query, dry_run: "true" }).catch((error) => {
        throw new Error(error.message.replace("add merge=true", 'tick "Merge"'));
      });
      const loss = merge.checked
        ? ` Where both have a value, that of ${query.as} stays. A merge cannot be undone.`
        : "";
      return {
        warning: {
          text: `This moves ${counted(moved, "value")} to ${query.as}.${loss}`,
          verb: merge.checked ? "Merge" : "Rename",
        },
        async apply() {
          const { moved } = await change("POST", "v1/rename", query);
          return { done: `Moved ${counted(moved, "value")}`, view: { sensor: [query.as] } };
        },
      };
    },
  };
}

/** @param {string} text A `NAME=VALUE` on each line. */
function parseLabels(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return new Map(
    lines.map((line) => {
      const [, name, value] = /^\s*([^=]+?)\s*=\s*(.+?)\s*$/.exec(line) ?? [];
      if (!name) throw new Error(`"${line}" is not NAME=VALUE, such as room=cellar.`);
      return [name, value];
    }),
  );
}

/**
 * @param {View} view Of one sensor.
 * @param {AbortSignal} signal
 * @returns {Promise<Chore>}
 */
export async function labelling({ namespace, table, sensor }, signal) {
  const query = { namespace, table, sensor };
  const { rows } = await get("v1/sensors", query, signal);
  const lines = Object.entries(rows[0]?.[3] ?? {}).map(([name, value]) => `${name}=${value}`);
  const field = make("textarea", { name: "labels", value: lines.join("\n"), rows: 4, placeholder: "room=cellar" });
  const before = parseLabels(field.value);
  return {
    title: `Labels of ${sensor[0]}`,
    fields: [
      labelled("One NAME=VALUE on each line", field),
      hint("Queries select and group by these attributes. One that comes from the id returns if you remove it."),
    ],
    verb: "Save",
    async plan() {
      const after = parseLabels(field.value);
      const names = [...before.keys(), ...after.keys()].filter((name) => before.get(name) !== after.get(name));
      const changes = Object.fromEntries(names.map((name) => [name, after.get(name) ?? null]));
      return {
        async apply() {
          if (names.length) await change("PUT", "v1/sensors", query, changes);
          return { done: `Changed ${counted(Object.keys(changes).length, "label")}` };
        },
      };
    },
  };
}
