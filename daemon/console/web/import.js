// Imports a file. The preview is the server's own dry run, so it reads the file exactly as the import will.

import { exactJson, Refusal, request } from "./api.js";
import { find, make } from "./dom.js";
import { count, counted, zoneNote } from "./format.js";
import { showReadings } from "./grid.js";
import { Task } from "./tasks.js";
import { currentView, go, goAfresh } from "./view.js";

/** @import { Query, Result } from "./api.js" */
/** @typedef {{accepted: number, rejected: number, errors: {line: number, reason: string}[]}} Outcome */
/** @typedef {Outcome & Result & {table: string | null, overwritten: number}} Preview */

const picker = find("input", "file");
const form = find("form", "import-options");
const run = find("button", "import-run");
const see = find("button", "import-see");
const more = find("details", "import-more");
const task = new Task();

/** @type {File | null} */
let file = null;
/** @type {Preview} */
let previewed = { table: null, columns: [], rows: [], accepted: 0, rejected: 0, overwritten: 0, errors: [] };

/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

export function chooseFile() {
  picker.click();
}

/** What the file's name says of it, as in `roof.csv.gz`. */
function nameParts() {
  const [, stem, extension = "", packing = ""] = /^(.*?)(?:\.([^.]*))??(?:\.(gz|zst))?$/is.exec(file?.name ?? "") ?? [];
  return { stem, extension, encoding: { gz: "gzip", zst: "zstd" }[packing.toLowerCase()] };
}

/** @param {File} chosen */
function open(chosen) {
  file = chosen;
  find("strong", "file-name").textContent = file.name;
  form.reset();
  form.hidden = false;
  field("table").value = currentView().table;
  field("sensor").value = nameParts().stem;
  go({ page: "import" });
  preview();
}

/** The form, as parameters of a write. */
function options() {
  /** @type {Query} */
  const query = { namespace: currentView().namespace };
  for (const [name, entry] of new FormData(form)) {
    const text = String(entry);
    query[name] = text && "list" in field(name).dataset ? text.split(",").map((part) => part.trim()) : text;
  }
  // The server tells the other formats apart by itself, but takes a body as CSV only when told to.
  const isOther = /^(json|ndjson|jsonl|senml|lp|line|parquet|arrows?|feather|ipc)$/i.test(nameParts().extension);
  if (!isOther) query.format = "csv";
  if (!/^(lp|line)$/i.test(nameParts().extension)) {
    query.duplicates ||= "refuse";
    query.untimed ||= "refuse";
  }
  return query;
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
function send(path, signal) {
  const headers = { "Content-Encoding": nameParts().encoding ?? "identity" };
  return request(path, options(), { method: "POST", headers, body: file?.slice(), signal });
}

/**
 * @param {string} title
 * @param {string[]} problems
 * @param {HTMLButtonElement} [action]
 */
function tell(title, problems, action) {
  find("section", "preview").hidden = false;
  find("h2", "preview-title").textContent = title;
  find("ul", "preview-errors").replaceChildren(...problems.map((problem) => make("li", {}, problem)));
  for (const button of [run, see]) button.hidden = button !== action;
}

/**
 * @param {Outcome} outcome
 * @param {string} verb
 * @param {HTMLButtonElement} action
 */
function tellOutcome({ accepted, rejected, errors }, verb, action) {
  const title = `${counted(accepted, "reading")} ${verb}${rejected ? `, ${count(rejected)} refused` : ""}`;
  const problems = errors.slice(0, 10).map(({ line, reason }) => `Line ${line}: ${reason}`);
  if (previewed.overwritten > 0) {
    const values = counted(previewed.overwritten, "value");
    const kept = field("duplicates").value === "last" ? "The last in the file is kept." : "Equal ones are stored once.";
    problems.push(`The file repeats a sensor, time and column for ${values}. ${kept}`);
  }
  tell(title, problems, accepted > 0 ? action : undefined);
}

function preview() {
  tell("Reading the file…", []);
  const grid = find("div", "preview-rows");
  task.start(async (signal) => {
    try {
      previewed = await exactJson(await send("v1/preview", signal));
      tellOutcome(previewed, "to import", run);
      showReadings(grid, previewed, previewed.rejected ? "No reading could be read." : "The file holds no readings.");
      more.open ||= previewed.rejected > previewed.accepted;
    } catch (error) {
      if (signal.aborted || !(error instanceof Error)) throw error;
      const tooLarge = error instanceof Refusal && error.status === 413;
      tell("This file cannot be imported yet", [
        error.message,
        ...(tooLarge ? ["weft import takes files of any size."] : []),
      ]);
      grid.replaceChildren();
      more.open ||= !tooLarge;
    }
  });
}

run.onclick = () => {
  tell("Importing…", []);
  task.start(async (signal) => {
    try {
      await send("v1/readings", signal);
      tellOutcome(previewed, "imported", see);
    } catch (error) {
      if (signal.aborted || !(error instanceof Error)) throw error;
      const answer = error instanceof Refusal ? error.answer : {};
      if ("accepted" in answer) tellOutcome(/** @type {Outcome} */ (answer), "imported", see);
      else tell("The import failed; trying again is safe", [error.message], run);
    }
  });
};
see.onclick = () => {
  const sensors = [...new Set(previewed.rows.map(([, sensor]) => String(sensor)))];
  const sensor = sensors.length === 1 ? sensors : []; // Several are better picked from the list.
  goAfresh({ namespace: currentView().namespace, table: previewed.table ?? "", sensor });
};

let typing = 0;
form.oninput = () => {
  run.hidden = true; // Until the preview is of these options.
  task.stop();
  clearTimeout(typing);
  typing = setTimeout(preview, 400);
};
form.addEventListener("submit", (event) => event.preventDefault());
picker.onchange = () => {
  if (picker.files?.[0]) open(picker.files[0]);
  picker.value = "";
};
find("span", "preview-note").textContent = zoneNote;
find("datalist", "zones").append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer?.files[0]) return;
  event.preventDefault();
  open(event.dataTransfer.files[0]);
});
