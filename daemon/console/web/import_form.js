// The options of an import, and the choices that answer the server's questions about a file.

import { find, make, refill } from "./dom.js";
import { zone } from "./format.js";
import { currentView } from "./view.js";

/** @import { Query } from "./api.js" */
/** @typedef {[name: string, value: string]} Choice */

export const form = find("form", "import-options");
const more = find("details", "import-more");

/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement | HTMLSelectElement} */ (form.elements.namedItem(name));

/**
 * What a file's name says of it, as in `roof.csv.gz`.
 * @param {File} file
 */
export function nameParts({ name }) {
  const [, stem, extension = "", packing = ""] = /^(.*?)(?:\.([^.]*))??(?:\.(gz|zst))?$/is.exec(name) ?? [];
  // The server tells JSON, SenML, Arrow and Parquet apart by itself, but takes a body as CSV only when told to.
  const isRecognised = /^(json|ndjson|jsonl|senml|parquet|arrows?|feather|ipc)$/i.test(extension);
  const format = isRecognised ? "" : /^(lp|line)$/i.test(extension) ? "line" : "csv";
  return { stem, format, encoding: { gz: "gzip", zst: "zstd" }[packing.toLowerCase()] ?? "identity" };
}

/** @param {File} file */
export function resetForm(file) {
  const { namespace, table } = currentView();
  const { stem: sensor, format } = nameParts(file);
  form.reset();
  form.hidden = false;
  for (const [name, value] of Object.entries({ namespace, table, sensor, format })) field(name).value = value;
}

/** The form, as parameters of a write. */
export function readForm() {
  const isLine = field("format").value === "line";
  field("table").disabled = isLine;
  find("small", "import-own-tables").hidden = !isLine;
  /** @type {Query} */
  const query = {};
  for (const [name, entry] of new FormData(form)) {
    // A value may hold a comma, as -999,9 does, so a list has one on each line.
    const isList = field(name) instanceof HTMLTextAreaElement;
    query[name] = isList
      ? String(entry)
          .split(/\s*\n\s*/)
          .map((line) => line.trim())
          .filter(Boolean)
      : String(entry);
  }
  if (!isLine) {
    query.duplicates ||= "refuse";
    query.untimed ||= "refuse";
  }
  return query;
}

/**
 * @param {string} text
 * @param {RegExp} pattern With one group.
 */
const allOf = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

/**
 * The values that a message proposes for a parameter which it names.
 * @param {string} name
 * @param {string} message
 */
function proposals(name, message) {
  const control = field(name);
  const spelled = allOf(message, new RegExp(`\\b${name}=([^\\s,;&]+)`, "g")).filter((value) => /[^A-Z]/.test(value));
  if (name === "tz") return [zone, "UTC"];
  if (name === "time_format") return allOf(message, /(?:time_format=|time_format as | or )(%.*?)(?=, or | or |$)/g);
  if (name === "header_line" && spelled.length === 0) return allOf(message, /(\d+) \("/g);
  if (name === "time_key") return message.includes("time_key=COLUMN") ? allOf(message, /"([^"]+)"/g) : [];
  if (!(control instanceof HTMLSelectElement) || name === "format") return spelled;
  return [...control.options].map(({ value }) => value).filter((value) => value && value !== "refuse");
}

/**
 * Marks the fields that the server's messages name, and offers the values that they propose.
 * @param {string[]} messages
 */
export function offerChoices(messages) {
  /** @type {Choice[]} */
  const choices = [];
  let hasOpenQuestion = false;
  for (const { name } of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    // A plain word such as "sensor" names its parameter only before an equals sign.
    const mention = new RegExp(/_|precision/.test(name) ? `\\b${name}\\b` : `\\b${name}=`);
    const message = messages.find((text) => mention.test(text));
    field(name).classList.toggle("asked", message !== undefined);
    if (message === undefined) continue;
    hasOpenQuestion ||= more.contains(field(name));
    for (const value of new Set(proposals(name, message))) choices.push([name, value]);
  }
  more.open ||= hasOpenQuestion && choices.length === 0;
  refill(find("div", "import-choices"), choices.map(choiceButton));
}

/** @param {Choice} choice */
function choiceButton([name, value]) {
  const onclick = () => {
    field(name).value = value;
    form.dispatchEvent(new Event("input"));
  };
  return make("button", { value: `${name}=${value}`, onclick }, make("small", {}, `${name} `), value);
}

form.addEventListener("submit", (event) => event.preventDefault());
find("datalist", "zones").append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => new Option(name)));
