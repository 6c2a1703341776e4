// Keeps the keyboard's place when the focused control is redrawn, hidden or disabled.

const controls = "button, summary";

/** @type {{control: HTMLElement, ancestors: HTMLElement[], place: number} | null} */
let last = null;

/** @param {Element} element */
const isUsable = (element) => element.checkVisibility() && !element.matches(":disabled");

/**
 * The control's twin, or else the one that has taken its place, in the nearest part of the page that is left.
 * @param {NonNullable<typeof last>} lost
 */
function successor({ control, ancestors, place }) {
  const value = control.getAttribute("value");
  for (const part of ancestors.filter(isUsable)) {
    const usable = [...part.querySelectorAll(controls)].filter(isUsable);
    const alike = usable.filter((other) => value !== null && other.getAttribute("value") === value);
    const twin = alike.find((other) => other.getAttribute("name") === control.getAttribute("name")) ?? alike[0];
    const next = twin ?? usable[Math.min(place, usable.length - 1)];
    if (next instanceof HTMLElement) return next;
  }
}

addEventListener("focusin", ({ target: control }) => {
  if (!(control instanceof HTMLElement)) return;
  const ancestors = [];
  for (let part = control.parentElement; part; part = part.parentElement) ancestors.push(part);
  const peers = [...(control.closest("ul, table, [role=group]")?.querySelectorAll(controls) ?? [])];
  last = { control, ancestors, place: Math.max(0, peers.indexOf(control)) };
});
addEventListener("pointerdown", () => (last = null));

new MutationObserver(() => {
  const isAdrift = document.activeElement === document.body || document.activeElement === last?.control;
  if (last && isAdrift && !isUsable(last.control)) successor(last)?.focus({ preventScroll: true });
}).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled"] });
