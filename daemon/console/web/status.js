// How the server is doing: its health, the ingest rate, and what it refused.

import { get, getText, Refusal } from "./api.js";
import { Chart } from "./chart.js";
import { now } from "./clock.js";
import { connection } from "./connection.js";
import { find, make, refill } from "./dom.js";
import { bytes, count, counted, duration, localTime } from "./format.js";
import { showGrid } from "./grid.js";
import { Task } from "./tasks.js";

/** @import { Sample } from "./series.js" */
/**
 * @typedef {object} Reject
 * @property {string} time
 * @property {string} input
 * @property {string} source
 * @property {string | null} token Its name.
 * @property {string | null} sensor
 * @property {number | null} line
 * @property {string} reason
 */

const periodMs = 1000;
const historyMs = 120_000;
const figures = find("dl", "figures");
const chart = new Chart(find("div", "rate"));
chart.card.hidden = true;
const metricsTask = new Task();
const rejectsTask = new Task();

/** @type {{time: number, accepted: number, started: number} | null} */
let previous = null;
/** @type {Sample[]} */
let rates = [];

export function showStatus() {
  if (!metricsTask.outdatedBy("shown")) return;
  metricsTask.start(showMetrics, periodMs);
  rejectsTask.start(showRejects, 2 * periodMs);
}

export function hideStatus() {
  metricsTask.stop();
  rejectsTask.stop();
  forgetFigures();
  rates = [];
  chart.card.hidden = true;
}

function forgetFigures() {
  previous = null;
  for (const value of figures.querySelectorAll("dd")) value.textContent = "–";
  drawRates("–");
}

/** @param {string} resting */
function drawRates(resting) {
  if (rates.length === 0) return;
  chart.card.hidden = false;
  const lines = [{ label: "Readings a second", samples: rates, resting }];
  const from = Math.min(rates[0].time, now() - historyMs / 4);
  chart.draw({ kind: "line", bucketMs: 0, title: "Readings a second", lines, window: [from, now()], resting: "Now" });
}

/**
 * The rate since the previous call, unless that was long ago or the daemon has restarted.
 * @param {number} accepted
 * @param {number} started
 */
function takeRate(accepted, started) {
  const [before, time] = [previous, now()];
  previous = { time, accepted, started };
  if (!before || before.started !== started || time - before.time > 10 * periodMs) return "…";
  const value = (1000 * (accepted - before.accepted)) / Math.max(1, time - before.time);
  rates = [...rates.filter((rate) => rate.time > time - historyMs), { time, value }];
  return count(value);
}

/** @param {unknown} error */
const isForbidden = (error) => error instanceof Refusal && error.status === 403;

/** @param {AbortSignal} signal */
async function showMetrics(signal) {
  const text = await getText("metrics", signal).catch((error) => {
    if (!signal.aborted) forgetFigures();
    if (!isForbidden(error)) throw error;
  });
  if (text === undefined) return;
  /** A metric's value for each set of labels. */
  const samples = (/** @type {string} */ name) =>
    [...text.matchAll(new RegExp(`^${name}(?:{.*})? (\\S+)$`, "gm"))].map(([, value]) => Number(value));
  const total = (/** @type {string} */ name) => samples(name).reduce((sum, value) => sum + value, 0);

  const accepted = total("weft_readings_accepted_total");
  const rate = takeRate(accepted, total("process_start_time_seconds"));
  drawRates(rate);
  const [lagSeconds] = samples("weft_forward_lag_seconds"); // Only where forwarding is set.
  const tiles = Object.entries({
    "Readings a second": rate,
    "Stored since start": count(accepted),
    "Bad readings": count(total("weft_readings_rejected_total")),
    "Writes turned away": count(total("weft_writes_refused_total")),
    ...(lagSeconds === undefined ? {} : { "Forwarding lags by": duration(1000 * lagSeconds) }),
    Memory: bytes(total("process_resident_memory_bytes")),
  }).map(([name, value]) => make("div", { className: "card" }, make("dt", {}, name), make("dd", {}, value)));
  refill(figures, tiles);
}

/** @param {AbortSignal} signal */
async function showRejects(signal) {
  const holder = find("div", "rejects");
  try {
    /** @type {{rejects: Reject[]}} */
    const { rejects } = await get("v1/rejects", {}, signal);
    const rows = rejects.map(({ time, input, source, token, sensor, line, reason }) => [
      make("time", {}, localTime(Date.parse(time))),
      [`${input} ${source}`, token && `token ${token}`, sensor && `sensor ${sensor}`].filter(Boolean).join(", "),
      line ? `Line ${line}: ${reason}` : reason,
    ]);
    const nothing = connection.problems.length
      ? "See the problems above."
      : "Nothing has been refused since weftd started.";
    showGrid(holder, ["time", "from", "reason"], rows, nothing);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    showGrid(holder, [], [], "The rate and the refusals need a token that may read every namespace and sensor.");
  }
}

connection.addEventListener("change", forgetFigures);
connection.addEventListener("health", () => {
  const { problems } = connection;
  refill(
    find("ul", "health"),
    problems.map((problem) => make("li", {}, problem)),
  );
  const badge = { textContent: String(problems.length), title: counted(problems.length, "problem") };
  Object.assign(find("b", "health-badge"), badge, { hidden: problems.length === 0 });
});
