// How each kind of picture is drawn, as options for the chart library. That gets numbers only, never a name.

import { make } from "./dom.js";
import { brief } from "./format.js";
import { silences } from "./series.js";

/** @import { dygraphs } from "dygraphs" */
/** @import { Line, Picture } from "./series.js" */
/** @typedef {InstanceType<typeof Dygraph>} Graph */
/** @typedef {{canvasx: number, yval: number, yval_minus: number, yval_plus: number}} BandPoint */
/**
 * @typedef {object} Plot
 * @property {BandPoint[]} points
 * @property {CanvasRenderingContext2D} drawingContext
 * @property {Graph} dygraph
 * @property {string} color
 * @property {number} seriesIndex
 */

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
 * The lines share each bucket's width. A bucket that the range cuts short is paler.
 * @param {Picture} picture
 * @param {Plot} plot
 */
function plotBars({ lines, bucketMs, window, range = window }, { drawingContext: canvas, dygraph }) {
  const ground = dygraph.toDomYCoord(0);
  lines.forEach(({ samples }, line) => {
    for (const { time, value } of samples) {
      const left = dygraph.toDomXCoord(time);
      const room = dygraph.toDomXCoord(time + bucketMs) - left;
      const width = (0.8 * room) / lines.length;
      const isCut = time < range[0] || time + 0.95 * bucketMs > range[1]; // Days and months vary in length.
      canvas.fillStyle = colorOf(line) + (isCut ? "77" : "");
      canvas.fillRect(left + 0.1 * room + line * width, ground, width, dygraph.toDomYCoord(Number(value)) - ground);
    }
  });
}

/**
 * A colour for each text of a strip.
 * @param {Picture} picture
 */
export function stateColors({ lines }) {
  const states = [...new Set(lines.flatMap(({ samples }) => samples.map(({ value }) => String(value))))].sort();
  return new Map(states.map((state, place) => [state, `hsl(${200 + 137.5 * place} 55% 70%)`]));
}

/**
 * A lane for each line, in which a state holds until the next. It is paler after the last reading.
 * @param {Picture} picture
 * @param {Plot} plot
 */
function plotStrip(picture, { drawingContext: canvas, dygraph }) {
  const { x, y, w, h } = dygraph.getArea();
  const colors = stateColors(picture);
  const height = h / picture.lines.length;
  canvas.font = "11px system-ui";
  canvas.textBaseline = "middle";
  picture.lines.forEach(({ samples }, line) => {
    const top = y + line * height;
    /** @type {(color: string, left: number, right: number) => void} */
    const fill = (color, left, right) => {
      canvas.fillStyle = color;
      canvas.fillRect(left, top, right - left, height - 3);
    };
    const changes = samples.filter(({ value }, i) => value !== samples[i - 1]?.value);
    const starts = changes.map(({ time }) => dygraph.toDomXCoord(time));
    const runs = changes.map(({ value }, i) => ({
      state: String(value),
      left: starts[i],
      right: starts[i + 1] ?? x + w,
    }));
    // The shortest come last, and get a pixel, so that a brief state is not painted over.
    for (const { state, left, right } of runs.sort((a, b) => b.right - b.left - (a.right - a.left))) {
      fill(colors.get(state) ?? "", left, Math.max(right, left + 1.5));
      canvas.fillStyle = "#1b1f27";
      const label = brief(state);
      if (canvas.measureText(label).width + 14 < right - left) canvas.fillText(label, left + 9, top + height / 2 - 1);
    }
    if (samples.length) fill("#8888", dygraph.toDomXCoord(samples[samples.length - 1].time + picture.bucketMs), x + w);
    if (picture.lines.length > 1) fill(colorOf(line), x, x + 5);
  });
}

/**
 * @param {Picture} picture
 * @returns {dygraphs.Options & {file: dygraphs.Data}}
 */
export function plotOptions(picture) {
  const { kind, window } = picture;
  const blank = [{ label: "", resting: "", samples: window.map((time) => ({ time, value: 0 })) }];
  const lines = kind === "strip" ? blank : picture.lines;
  const plotAll = kind === "bars" ? plotBars : plotStrip;
  /** The library calls it for each line. @param {Plot} plot */
  const plotOnce = (plot) => plot.seriesIndex === 0 && plotAll(picture, plot);
  return {
    file: rowsOf(lines),
    labels: ["time", ...lines.map((_, line) => `line ${line}`)],
    colors: palette,
    dateWindow: window,
    includeZero: kind === "bars",
    drawPoints: lines.every(({ samples }) => samples.length < 60),
    plotter: kind === "line" ? [plotBand, Dygraph.Plotters.linePlotter] : plotOnce,
  };
}
