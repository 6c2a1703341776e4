// Keeps what is on screen loaded: one request at a time for each purpose, tried again until it works, with failures shown.

import { Refusal } from "./api.js";
import { connection, NoAnswer } from "./connection.js";
import { find } from "./dom.js";
import { localTime } from "./format.js";

const retryMs = 3000;
const longestRestMs = 30_000;

/** @type {Map<Task, Error>} */
const failures = new Map();

function showFailures() {
  const silence = `Weft does not answer. Is weftd running? What you see is from ${localTime(connection.heardAt)}.`;
  const messages = connection.isUp ? [...failures.values()].map(({ message }) => message) : [silence];
  const textContent = [...new Set(messages)].join("\n");
  const banner = find("p", "problem");
  if (banner.textContent !== textContent) Object.assign(banner, { textContent, hidden: !textContent });
  document.body.classList.toggle("offline", !connection.isUp);
}

connection.addEventListener("change", () => {
  for (const [task, error] of failures) if (error instanceof NoAnswer) failures.delete(task);
  showFailures();
});

/**
 * Waits for `ms`, and for as long as the tab is out of sight or the daemon away. The return of either ends the wait.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
function rest(ms, signal) {
  return new Promise((resolve) => {
    const over = new AbortController();
    const wake = () => {
      if (!signal.aborted && (document.hidden || !connection.isUp)) return;
      clearTimeout(timer);
      over.abort();
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake, { signal: over.signal });
    document.addEventListener("visibilitychange", wake, { signal: over.signal });
    connection.addEventListener("change", wake, { signal: over.signal });
  });
}

/** Starting a task cancels its previous run, so a slow old answer never replaces a newer one. */
export class Task {
  #controller = new AbortController();
  #key = "";

  stop() {
    this.#controller.abort();
    this.#key = "";
    this.#report(null);
  }

  /**
   * Whether `inputs` differ from those of the run under way. If so, stops that run.
   * @param {unknown} inputs
   */
  outdatedBy(inputs) {
    const key = JSON.stringify(inputs);
    if (key === this.#key) return false;
    this.stop();
    this.#key = key;
    return true;
  }

  /**
   * @param {(signal: AbortSignal) => Promise<void>} work
   * @param {number} [everyMs] Repeats the work, but keeps the server busy about a fifth of the time at most.
   */
  async start(work, everyMs) {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    let tookBeforeMs = 0;
    while (!signal.aborted) {
      const began = performance.now();
      const error = await work(signal).catch((/** @type {Error} */ error) => error);
      if (signal.aborted || (error instanceof Refusal && error.status === 401)) return;
      this.#report(error ?? null);
      const pauseMs = error ? retryMs : everyMs;
      if (pauseMs === undefined) return;
      // One slow run is a hiccup. Two in a row are a heavy query.
      const tookMs = performance.now() - began;
      await rest(Math.max(pauseMs, Math.min(longestRestMs, 4 * tookMs, 4 * tookBeforeMs)), signal);
      tookBeforeMs = tookMs;
    }
  }

  /** @param {Error | null} error */
  #report(error) {
    if (error) failures.set(this, error);
    else failures.delete(this);
    showFailures();
  }
}
