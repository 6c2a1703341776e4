// Builds the page from nodes. Text is only ever added as text, so no name or value can become markup.

/** Held, so that requests under way still find their parts after a change of token has taken it off the screen. */
const page = document.body;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} id
 */
export function find(tag, id) {
  const element = page.querySelector(`${tag}#${id}`);
  if (!element) throw new Error(`The page has no ${tag}#${id}`);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * Replaces an element's children if they differ.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function refill(parent, children) {
  const same = children.length === parent.children.length;
  if (!same || !children.every((child, i) => child.isEqualNode(parent.children[i])))
    parent.replaceChildren(...children);
}

/**
 * Makes a group of buttons a choice of one. Returns the function that marks the chosen value.
 * @param {HTMLElement} group
 * @param {(value: string) => void} choose
 * @returns {(value: string | null) => void}
 */
export function choice(group, choose) {
  const buttons = [...group.querySelectorAll("button")];
  for (const button of buttons) button.onclick = () => choose(button.value);
  return (value) => {
    for (const button of buttons) button.ariaPressed = String(button.value === value);
  };
}

/**
 * Shows `value` in a menu, even one that was typed into the URL and is not among its options.
 * @param {HTMLSelectElement} menu
 * @param {string} value
 */
export function selectOption(menu, value) {
  if (![...menu.options].some((option) => option.value === value)) menu.add(new Option(value, value));
  menu.value = value;
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  const box = Object.assign(find("p", "toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 1500 + 70 * message.length);
}

/**
 * Copies through a selection, because `navigator.clipboard` is absent on plain HTTP, as on most home networks.
 * @param {string} text
 */
export function copy(text) {
  const focused = document.activeElement;
  const holder = make("textarea", { value: text, className: "offscreen", readOnly: true });
  document.body.append(holder);
  holder.select();
  toast(document.execCommand("copy") ? "Copied" : "The browser refused to copy");
  holder.remove();
  if (focused instanceof HTMLElement) focused.focus();
}
