// Adds a computed line to the charts. It is part of the view; nothing is stored.

import { readResult } from "./api.js";
import { hint, labelled } from "./chore.js";
import { make } from "./dom.js";

/** @import { Chore } from "./chore.js" */
/** @import { View } from "./view.js" */

/** @param {string} formula `NAME=EXPRESSION` */
export function nameOf(formula) {
  return formula.split("=")[0];
}

/**
 * A name as an expression spells it.
 * @param {string} name
 */
export function quoted(name) {
  return /^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/**
 * @param {View} view
 * @param {string[]} columns Those that are charted.
 * @returns {Chore}
 */
export function computation(view, columns) {
  const { namespace, table, sensor, derive } = view;
  const name = make("input", { name: "name", required: true, pattern: "[^=]+" });
  const expression = make("input", { name: "expression", required: true, spellcheck: false });
  const source = make("select", { name: "source" }, new Option("The columns of each reading", "derive"));
  if (sensor.length > 1) source.add(new Option(`The sensors' ${columns[0]}`, "compute"));
  const names = hint("");
  const explain = () => {
    const known = (source.value === "derive" ? columns : sensor).map(quoted);
    names.textContent = `Use + - * /, functions such as abs, round and if, and names such as ${known.slice(0, 4).join(" or ")}.`;
    expression.placeholder = source.value === "derive" ? `${known[0]} * 1.8 + 32` : `${known[0]} - ${known[1]}`;
  };
  source.onchange = explain;
  explain();
  return {
    title: "Computed line",
    fields: [labelled("Name", name), labelled("Worked out from", source), labelled("Expression", expression), names],
    verb: "Add",
    async plan(signal) {
      const formula = `${name.value.trim()}=${expression.value.trim()}`;
      const isDerived = source.value === "derive";
      const added = isDerived
        ? { derive: [...derive, formula], compute: view.compute, column: [...columns, nameOf(formula)] }
        : { derive, compute: [...view.compute, formula], column: columns };
      const trial = isDerived ? { compute: [] } : { shape: "wide", column: [columns[0]] };
      await readResult(Object.assign({ namespace, table, sensor, limit: 1 }, added, trial), signal); // Finds mistakes.
      return { apply: async () => ({ done: `Added ${nameOf(formula)}`, view: added }) };
    },
  };
}
