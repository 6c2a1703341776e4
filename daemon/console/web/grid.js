// Tables of values.

import { make, refill } from "./dom.js";
import { brief, exactLocalTime } from "./format.js";

/** @import { Cell } from "./api.js" */

/** A browser lays out a very wide table too slowly to be of use. */
export const maxGridColumns = 60;

const longestPlainText = 300;

/** A cell that is already text, but lines up as a number does. */
export const figure = (/** @type {string} */ text, title = "") => make("span", { className: "figure", title }, text);

/**
 * A number rounded for a glance, with its exact value as the tip.
 * @param {Cell} cell
 */
export function rounded(cell) {
  return typeof cell === "number" ? figure(brief(cell), String(cell)) : cell;
}

/**
 * @param {HTMLElement} holder
 * @param {string[]} headings
 * @param {(Cell | HTMLElement)[][]} rows
 * @param {string} whenEmpty
 */
export function showGrid(holder, headings, rows, whenEmpty) {
  if (rows.length === 0) return refill(holder, [make("p", { className: "empty" }, whenEmpty)]);
  const shown = headings.slice(0, maxGridColumns);
  const classes = shown.map((_, column) => (rows.some((row) => isFigure(row[column])) ? "figure" : ""));
  const head = make("tr", {}, ...shown.map((text, i) => make("th", { className: classes[i] }, text)));
  if (headings.length > shown.length) head.append(make("th", {}, `and ${headings.length - shown.length} more`));
  const body = rows.map((row) =>
    make("tr", {}, ...classes.map((className, i) => make("td", { className }, contentOf(row[i])))),
  );
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...body));
  // Long text that was opened stays open through an update.
  const opened = [...holder.querySelectorAll("details[open]")].map(({ textContent }) => textContent);
  for (const long of table.querySelectorAll("details")) long.open = opened.includes(long.textContent);
  refill(holder, [table]);
}

/**
 * Shows readings exactly as the API gave them, but for the zone of the first column's times.
 * @param {HTMLElement} holder
 * @param {{columns: string[], rows: (Cell | HTMLElement)[][]}} result
 * @param {string} whenEmpty
 */
export function showReadings(holder, { columns, rows }, whenEmpty) {
  const local = rows.map(([time, ...cells]) => [make("time", { title: String(time) }, exactLocalTime(time)), ...cells]);
  showGrid(holder, columns, local, whenEmpty);
}

/** @param {Cell | HTMLElement} cell */
function isFigure(cell) {
  return cell instanceof HTMLElement ? cell.className === "figure" : ["number", "bigint"].includes(typeof cell);
}

/** @param {Cell | HTMLElement} cell */
function contentOf(cell) {
  if (cell instanceof HTMLElement) return cell;
  const text = String(cell ?? "");
  if (text.length <= longestPlainText) return text;
  return make("details", {}, make("summary", {}, `${text.slice(0, 80)} … ${text.slice(-40)}`), text);
}
