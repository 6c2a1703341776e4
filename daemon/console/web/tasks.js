// Runs the console's requests: one at a time for each purpose, and with failures shown.

import { Refusal } from "./api.js";
import { find } from "./dom.js";

/** @type {Map<Task, string>} */
const problems = new Map();

/**
 * @param {Task} task
 * @param {string} message Empty once the task works again.
 */
function report(task, message) {
  if (message) problems.set(task, message);
  else problems.delete(task);
  const textContent = [...new Set(problems.values())].join("\n");
  Object.assign(find("p", "problem"), { textContent, hidden: !textContent });
}

/**
 * Waits, and goes on waiting while the tab is out of sight. Rejects once `signal` is aborted.
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export async function pause(ms, signal) {
  do {
    await new Promise((resolve) => setTimeout(resolve, ms));
    signal.throwIfAborted();
  } while (document.hidden);
}

/** Starting a task cancels its previous run, so a slow old answer never replaces a newer one. */
export class Task {
  #controller = new AbortController();
  #key = "";

  stop() {
    this.#controller.abort();
    this.#key = "";
    report(this, "");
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
   * @param {number} [everyMs] Repeats the work, even after a failure, but keeps the server busy a fifth of the time
   *   at most.
   */
  async start(work, everyMs) {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    while (!signal.aborted) {
      const began = performance.now();
      let restMs = 3000;
      try {
        await work(signal);
        if (!signal.aborted) report(this, "");
        restMs = Math.min(60_000, 4 * (performance.now() - began));
      } catch (error) {
        if (signal.aborted) return;
        report(this, error instanceof Error ? error.message : String(error));
        if (error instanceof Refusal && error.status === 401) return;
      }
      if (everyMs === undefined) return;
      await pause(Math.max(everyMs, restMs), signal).catch(() => {});
    }
  }
}
