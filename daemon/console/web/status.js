// How the server is doing: the ingest rate, the size of each stored table, and what it refused.

import { get, request } from "./api.js";
import { Chart } from "./chart.js";
import { find, make, refill } from "./dom.js";
import { bytes, count, exactLocalTime } from "./format.js";
import { figure, showGrid } from "./grid.js";
import { Task } from "./tasks.js";

/** @import { Point } from "./series.js" */
/** @typedef {{time: string, input: string, source: string, line: number | null, reason: string}} Reject */
/** @typedef {{name: string, sensors: number, cells: number, by_sensor_bytes: number, by_time_bytes: number}} Table */

const periodMs = 1000;
const historyMs = 120_000;
const chart = new Chart(find("div", "rate"), "Readings a second");
chart.card.hidden = true;
const metricsTask = new Task();
const rejectsTask = new Task();

/** @type {{time: number, accepted: number} | null} */
let previous = null;
/** @type {Point[]} */
let rates = [];

export function showStatus() {
  if (!metricsTask.outdatedBy("shown")) return;
  metricsTask.start(showMetrics, periodMs);
  rejectsTask.start(showRejects, 2 * periodMs);
}

export function hideStatus() {
  metricsTask.stop();
  rejectsTask.stop();
  previous = null;
  rates = [];
}

/** @param {Table[]} tables */
export function showSizes(tables) {
  const rows = tables.map(({ name, sensors, cells, by_sensor_bytes, by_time_bytes }) => [
    name,
    ...[count(sensors), count(cells), bytes(by_sensor_bytes), bytes(by_time_bytes)].map((text) => figure(text)),
  ]);
  showGrid(find("div", "sizes"), ["table", "sensors", "values", "by_sensor", "by_time"], rows, "No tables yet.");
}

/** @param {AbortSignal} signal */
async function showMetrics(signal) {
  const text = await (await request("metrics", {}, { signal })).text();
  /** A metric, summed over its labels. */
  const total = (/** @type {string} */ name) =>
    [...text.matchAll(new RegExp(`^${name}(?:{.*})? (\\S+)$`, "gm"))].reduce(
      (sum, [, value]) => sum + Number(value),
      0,
    );

  const time = Date.now();
  const accepted = total("weft_readings_accepted_total");
  let rateText = "…";
  // The counter falls when the daemon restarts.
  if (previous && accepted >= previous.accepted) {
    const rate = (1000 * (accepted - previous.accepted)) / (time - previous.time);
    rates = [...rates.filter(([then]) => then > time - historyMs), [time, [0, rate, rate]]];
    rateText = count(rate);
    chart.card.hidden = false;
    const start = Math.min(rates[0][0], time - historyMs / 4);
    chart.draw(rates, [{ label: "Now", value: rateText }], [start, time]);
  }
  previous = { time, accepted };

  const figures = {
    "Readings a second": rateText,
    "Stored since start": count(accepted),
    "Refused since start": count(total("weft_readings_rejected_total")),
    "Datagrams dropped": count(total("weft_udp_dropped_total")),
    Memory: bytes(total("process_resident_memory_bytes")),
  };
  const tiles = Object.entries(figures).map(([name, value]) =>
    make("div", { className: "card" }, make("dt", {}, name), make("dd", {}, value)),
  );
  refill(find("dl", "figures"), tiles);
}

/** @param {AbortSignal} signal */
async function showRejects(signal) {
  /** @type {{rejects: Reject[]}} */
  const { rejects } = await get("v1/rejects", {}, signal);
  const rows = rejects.map(({ time, input, source, line, reason }) => [
    make("time", {}, exactLocalTime(time).slice(0, 19)),
    `${input} ${source}`,
    line || null,
    reason,
  ]);
  showGrid(find("div", "rejects"), ["time", "from", "line", "reason"], rows, "Nothing has been refused.");
}
