// How each kind of picture is drawn, as options for the chart library. That gets numbers only, never a name.

import { make } from "./dom.js";
import { silences } from "./series.js";

/** @import { dygraphs } from "dygraphs" */
/** @import { Line, Picture } from "./series.js" */
/** @typedef {InstanceType<typeof Dygraph>} Graph */
/** @typedef {{canvasx: number, yval: number, yval_minus: number, yval_plus: number}} BandPoint */
/** @typedef {{points: BandPoint[], drawingContext: CanvasRenderingContext2D, dygraph: Graph, color: string}} Plot */

// Distinct on both the light and the dark background.
const palette = ["#4c6ef5", "#f76707", "#0ca678", "#d6336c", "#ae3ec9", "#1098ad", "#c99700", "#74b816", "#868e96"];
const colorOf = (/** @type {number} */ place) => palette[place % palette.length];

/**
 * A dot in the colour of a line.
 * @param {number} line -1 for an empty ring.
 */
export function swatch(line) {
  const dot = make("span", { className: "swatch" });
  if (line >= 0) dot.style.color = dot.style.background = colorOf(line);
  return dot;
}

/**
 * A row for each time: the low, middle and high of each line, or null. NaN breaks a line.
 * @param {Line[]} lines
 */
function rowsOf(lines) {
  /** @type {Map<number, (number[] | null)[]>} */
  const rows = new Map();
  /** @type {(time: number, line: number, band: number[]) => void} */
  const put = (time, line, band) => {
    const row = rows.get(time) ?? lines.map(() => null);
    row[line] = band;
    rows.set(time, row);
  };
  lines.forEach(({ samples }, line) => {
    for (const { time, value, low = value, high = value } of samples) put(time, line, [low, value, high].map(Number));
    for (const time of silences(samples)) put(time, line, [NaN, NaN, NaN]);
  });
  const sorted = [...rows].sort(([a], [b]) => a - b);
  return /** @type {dygraphs.Data} */ (sorted.map(([time, bands]) => [new Date(time), ...bands]));
}

/**
 * Draws each bucket's range as a bar. The library's own band tapers to a point, where a lone spike fades from sight.
 * @param {Plot} plot
 */
function plotBand({ points, drawingContext: canvas, dygraph, color }) {
  const drawn = points.filter((point) => Number.isFinite(point.yval));
  const width = Math.min(12, ...drawn.slice(1).map((point, i) => point.canvasx - drawn[i].canvasx));
  canvas.beginPath();
  for (const { canvasx, yval_minus, yval_plus } of drawn) {
    const top = dygraph.toDomYCoord(yval_plus);
    canvas.rect(canvasx - width / 2, top, width, dygraph.toDomYCoord(yval_minus) - top);
  }
  canvas.fillStyle = `${color}55`;
  canvas.fill();
}

/**
 * @param {Picture} picture
 * @returns {dygraphs.Options & {file: dygraphs.Data}}
 */
export function plotOptions({ lines, window }) {
  return {
    file: rowsOf(lines),
    labels: ["time", ...lines.map((_, line) => `line ${line}`)],
    colors: palette,
    dateWindow: window,
    drawPoints: lines.every(({ samples }) => samples.length < 60),
    plotter: [plotBand, Dygraph.Plotters.linePlotter],
  };
}
