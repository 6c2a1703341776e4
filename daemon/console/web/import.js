// Imports a file. The preview is the server's own dry run, so it reads the file exactly as the import will.

import { Refusal, upload } from "./api.js";
import { connection, NoAnswer } from "./connection.js";
import { find, make, toast } from "./dom.js";
import { bytes, count, counted, zoneNote } from "./format.js";
import { showReadings } from "./grid.js";
import { form, nameParts, offerChoices, readForm, resetForm } from "./import_form.js";
import { go, goAfresh } from "./view.js";

/** @import { Query, Result } from "./api.js" */
/** @typedef {{accepted: number, rejected: number, errors: {line: number, reason: string}[]}} Outcome */
/** @typedef {Outcome & Result & {table: string | null, overwritten: number, assumed_utc: boolean}} Preview */
/** @typedef {{file: File, options: Query, preview: Preview}} Plan What was previewed, and so what is imported. */

const picker = find("input", "file");
const progress = find("progress", "import-progress");
const grid = find("div", "preview-rows");
const [run, cancel, again, see] = ["run", "cancel", "again", "see"].map((name) => find("button", `import-${name}`));
const fields = find("fieldset", "import-fields");

/** @type {File | null} */
let chosen = null;
/** @type {Plan | null} */
let plan = null;
let sending = new AbortController();
let typing = 0;

const isImporting = () => fields.disabled;

export function chooseFile() {
  picker.click();
}

/** @param {File} file */
function open(file) {
  go({ page: "import" });
  if (isImporting()) return toast("An import is running. Let it finish, or cancel it, first.");
  chosen = file;
  find("strong", "file-name").textContent = file.name;
  resetForm(file);
  grid.replaceChildren();
  preview();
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
  for (const button of [run, cancel, again, see]) button.hidden = button !== action;
  progress.hidden = action !== cancel;
  offerChoices(action === see ? [] : problems);
}

/**
 * Sends a file, and tells how far it has got.
 * @param {string} path
 * @param {File} file
 * @param {Query} options
 * @param {string} doing What the server does once it has it all.
 */
async function send(path, file, options, doing) {
  sending.abort();
  const { signal } = (sending = new AbortController());
  const onProgress = (/** @type {number} */ sent) => {
    const isSent = sent === file.size;
    find("h2", "preview-title").textContent = isSent ? doing : `Sent ${bytes(sent)} of ${bytes(file.size)}`;
    if (isSent) progress.removeAttribute("value");
    else progress.value = sent / file.size;
  };
  tell(doing, [], cancel);
  onProgress(0);
  try {
    return await upload(path, options, file, { encoding: nameParts(file).encoding, signal, onProgress });
  } catch (error) {
    // A browser will not read a file that has changed since it was chosen, and calls that a network error.
    const fail = () =>
      Promise.reject(new Error(`${file.name} has changed or moved since you chose it. Choose it again.`));
    if (error instanceof NoAnswer) await file.slice(0, 1).arrayBuffer().catch(fail);
    signal.throwIfAborted();
    throw error;
  }
}

/**
 * @param {Outcome} outcome
 * @param {Plan} plan
 */
function problemsOf({ rejected, errors }, { options, preview }) {
  const problems = errors.map(({ line, reason }) => `Line ${line}: ${reason}`);
  if (rejected > errors.length) problems.push(`And ${counted(rejected - errors.length, "more line")}.`);
  if (preview.overwritten > 0) {
    const kept = options.duplicates === "last" ? "The last in the file is kept." : "Equal ones are stored once.";
    problems.push(`The file repeats a sensor, time and column for ${counted(preview.overwritten, "value")}. ${kept}`);
  }
  return problems;
}

/**
 * @param {Outcome} outcome
 * @param {string} verb
 */
function titleOf({ accepted, rejected }, verb) {
  return `${counted(accepted, "reading")} ${verb}${rejected ? `, ${count(rejected)} refused` : ""}`;
}

/** @param {unknown} error */
const isCancellation = (error) => error instanceof DOMException && error.name === "AbortError";

async function preview() {
  clearTimeout(typing);
  plan = null;
  if (!chosen) return;
  const [file, options] = [chosen, readForm()];
  try {
    /** @type {Preview} */
    const preview = await send("v1/preview", file, options, "Reading the file…");
    plan = { file, options, preview };
    showReadings(grid, preview, preview.rejected ? "No reading would be stored." : "The file holds no readings.");
    const place = preview.table === null ? "" : `These rows go to the table ${preview.table}. `;
    find("footer", "preview-note").textContent = place + zoneNote;
    if (preview.assumed_utc) {
      grid.replaceChildren();
      tell("Which zone are the file's times in?", ["They have no offset. Choose a zone, or fill in tz=ZONE above."]);
    } else {
      tell(titleOf(preview, "to import"), problemsOf(preview, plan), preview.accepted > 0 ? run : undefined);
    }
  } catch (error) {
    if (isCancellation(error)) return;
    const advice = error instanceof Refusal && error.status === 413 ? ["weft import takes files of any size."] : [];
    grid.replaceChildren();
    const problems = [/** @type {Error} */ (error).message, ...advice];
    tell("This file cannot be imported yet", problems, mayPass(error) ? again : undefined);
  }
}

/**
 * Whether the trouble was the daemon's and not the file's.
 * @param {unknown} error
 */
function mayPass(error) {
  return error instanceof NoAnswer || (error instanceof Refusal && error.status >= 500);
}

/** @param {Plan} plan */
async function store(plan) {
  const { file, options, preview } = plan;
  const all = preview.accepted + preview.rejected;
  const tellOutcome = (/** @type {Outcome} */ outcome) =>
    tell(titleOf(outcome, "imported"), problemsOf(outcome, plan), outcome.accepted > 0 ? see : undefined);
  fields.disabled = true;
  try {
    await send("v1/readings", file, options, `Storing ${counted(preview.accepted, "reading")}…`);
    tellOutcome({ accepted: all, rejected: 0, errors: [] });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const retry = "Importing again is safe for readings that have their own times: none is stored twice.";
    /** @type {Record<string, any>} */
    const { accepted, rejected, errors } = error instanceof Refusal ? error.answer : {};
    if (errors) tellOutcome({ accepted, rejected, errors });
    else if (isCancellation(error)) tell("Cancelled. Some or all of the readings may be stored", [retry], run);
    else if (mayPass(error)) tell("Interrupted. Some or all of the readings may be stored", [message, retry], run);
    else tell("The file was not imported", [message]);
  } finally {
    fields.disabled = false;
  }
}

run.onclick = () => plan && store(plan);
again.onclick = preview;
cancel.onclick = () => {
  if (!isImporting()) tell("The preview was cancelled", [], again);
  sending.abort();
};
see.onclick = () => {
  const sensors = [...new Set(plan?.preview.rows.map(([, sensor]) => String(sensor)))];
  const sensor = sensors.length === 1 ? sensors : []; // Several are better picked from the list.
  goAfresh({ namespace: String(plan?.options.namespace || "default"), table: plan?.preview.table ?? "", sensor });
};
form.oninput = () => {
  sending.abort();
  tell("Reading the file…", []);
  clearTimeout(typing);
  typing = setTimeout(preview, 300);
};
picker.onchange = () => {
  if (picker.files?.[0]) open(picker.files[0]);
  picker.value = "";
};
connection.addEventListener("change", () => connection.isUp && !again.hidden && preview());
addEventListener("beforeunload", (event) => isImporting() && form.isConnected && event.preventDefault());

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
