// The dialog for a change. What would destroy anything shows the server's dry run first, and takes a second click.

import { NoAnswer } from "./connection.js";
import { find, make, toast } from "./dom.js";
import { go } from "./view.js";

/** @import { View } from "./view.js" */
/**
 * @typedef {object} Plan
 * @property {{text: string, verb: string}} [warning] Without one, it is applied at once.
 * @property {() => Promise<{done: string, view?: Partial<View>}>} apply
 */
/**
 * @typedef {object} Chore
 * @property {string} title
 * @property {(Node | string)[]} fields
 * @property {string} verb
 * @property {(signal: AbortSignal) => Promise<Plan>} plan Changes nothing.
 */

const dialog = find("dialog", "chore");
const form = find("form", "chore-form");
const fields = find("fieldset", "chore-fields");
const message = find("p", "chore-message");
const [check, confirm, cancel] = ["check", "confirm", "cancel"].map((name) => find("button", `chore-${name}`));

/** Aborted when what was asked is no longer what the dialog shows. */
let asking = new AbortController();

/**
 * @param {string} name
 * @param {HTMLElement} control
 */
export function labelled(name, control) {
  return make("label", { className: "field" }, name, control);
}

/** @param {string} text */
export function hint(text) {
  return make("p", { className: "muted" }, text);
}

function askAfresh() {
  asking.abort();
  asking = new AbortController();
  message.textContent = "";
  confirm.hidden = true;
  check.ariaBusy = null;
  return asking.signal;
}

/** @param {Plan} plan */
async function apply(plan) {
  askAfresh();
  fields.disabled = check.disabled = cancel.disabled = true;
  try {
    const { done, view = {} } = await plan.apply();
    dialog.close();
    toast(done);
    go(view, { reload: true });
  } catch (error) {
    const doubt = error instanceof NoAnswer ? " The change may or may not have been made." : "";
    message.textContent = /** @type {Error} */ (error).message + doubt;
    if (!dialog.open) toast(message.textContent);
  }
  fields.disabled = check.disabled = cancel.disabled = false;
}

/** @param {Chore} chore */
async function submit(chore) {
  const signal = askAfresh();
  check.ariaBusy = "true";
  try {
    const plan = await chore.plan(signal);
    if (signal.aborted) return;
    if (!plan.warning) return apply(plan);
    message.textContent = plan.warning.text;
    Object.assign(confirm, { textContent: plan.warning.verb, hidden: false, onclick: () => apply(plan) });
  } catch (error) {
    if (signal.aborted) return;
    message.textContent = /** @type {Error} */ (error).message;
  }
  check.ariaBusy = null;
}

/** @param {(signal: AbortSignal) => Chore | Promise<Chore>} prepare May read what the dialog starts with. */
export async function openChore(prepare) {
  if (fields.disabled) return toast("The previous change is still being made.");
  const signal = askAfresh();
  try {
    const chore = await prepare(signal);
    find("h2", "chore-title").textContent = chore.title;
    fields.replaceChildren(...chore.fields);
    check.textContent = chore.verb;
    form.onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      submit(chore);
    };
    dialog.showModal();
  } catch (error) {
    if (!signal.aborted) toast(/** @type {Error} */ (error).message);
  }
}

form.oninput = form.onchange = askAfresh;
cancel.onclick = () => dialog.close();
addEventListener("popstate", () => dialog.close());
dialog.onclose = () => dialog.open || asking.abort();
