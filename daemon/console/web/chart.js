// One chart: a line for each series with its min/max band, a legend that follows the pointer, and drag to zoom.

import { make } from "./dom.js";
import { brief, localTime } from "./format.js";

/** @import { dygraphs } from "dygraphs" */
/** @import { Point } from "./series.js" */
/** @typedef {{canvasx: number, yval: number, yval_minus: number, yval_plus: number}} BandPoint */
/** @typedef {{points: BandPoint[], drawingContext: CanvasRenderingContext2D, dygraph: Graph, color: string}} BandPlot */
/** @typedef {InstanceType<typeof Dygraph>} Graph */
/** @typedef {{label: string, value: string}} Line `value` is shown while the pointer is elsewhere. */

// Any more, and the legend would wrap and push the chart from under the pointer.
const maxLinesWithSpread = 3;
// Distinct on both the light and the dark background.
const palette = ["#4c6ef5", "#f76707", "#0ca678", "#d6336c", "#ae3ec9", "#1098ad", "#c99700", "#74b816", "#868e96"];

// The library's legend writes markup with inline styles, which the content security policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

/**
 * A dot in the colour of a line.
 * @param {number} line -1 for an empty ring.
 */
export function swatch(line) {
  const dot = make("span", { className: "swatch" });
  if (line >= 0) dot.style.color = dot.style.background = palette[line % palette.length];
  return dot;
}

/** @param {number | Date} value */
function axisLabel(value) {
  const size = Math.abs(Number(value));
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value).toExponential(1);
  return value.toLocaleString("en", { notation: size >= 1e5 ? "compact" : "standard", maximumSignificantDigits: 6 });
}

/**
 * Draws each bucket's range as a bar. The library's own band tapers to a point, where a lone spike fades from sight.
 * @param {BandPlot} plot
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

export class Chart {
  #plot = make("div", { className: "plot" });
  #legend = make("div", { className: "legend" });
  #moment = make("time", { className: "muted" });
  #empty = make("p", { className: "empty", hidden: true }, "No numbers in this range.");
  #frame = make("div", { className: "frame" }, this.#plot, this.#empty);
  /** @type {Graph | null} */
  #graph = null;
  /** @type {Point[]} */
  #points = [];
  /** @type {Line[]} */
  #lines = [];

  /**
   * @param {HTMLElement} parent
   * @param {string} title
   * @param {(from: number, to: number) => void} [zoom]
   */
  constructor(parent, title, zoom) {
    const header = make("header", {}, make("h2", {}, title), this.#moment, this.#legend);
    this.card = make("section", { className: "card chart" }, header, this.#frame);
    Object.assign(this.#plot, { role: "img", ariaLabel: `Chart of ${title}` });
    parent.append(this.card);
    if (zoom) this.#zoomByDragging(zoom);
  }

  /**
   * @param {Point[]} points
   * @param {Line[]} lines
   * @param {[number, number]} dateWindow
   */
  draw(points, lines, dateWindow) {
    this.#points = points;
    this.#lines = lines;
    this.#describe();
    this.#empty.hidden = points.length > 0;
    this.#plot.classList.toggle("blank", points.length === 0);
    if (points.length === 0) return;

    // The library gets numbers only, never a name.
    const file = /** @type {dygraphs.Data} */ (points.map(([time, ...bands]) => [new Date(time), ...bands]));
    const labels = ["time", ...lines.map((_, line) => `line ${line}`)];
    const changing = { labels, dateWindow, drawPoints: points.length < 60 };
    if (this.#graph) return this.#graph.updateOptions({ ...changing, file });
    this.#graph = new Dygraph(this.#plot, file, {
      ...changing,
      colors: palette,
      customBars: true,
      connectSeparatedPoints: true,
      plotter: [plotBand, Dygraph.Plotters.linePlotter],
      resizable: "passive",
      strokeWidth: 1.5,
      pointSize: 2,
      yRangePad: 8,
      gridLineColor: "rgba(134, 142, 150, 0.25)",
      axisLineColor: "rgba(134, 142, 150, 0.6)",
      axisLabelFontSize: 11,
      axes: {
        x: { drawGrid: false, pixelsPerLabel: 55 },
        y: { axisLabelWidth: 48, pixelsPerLabel: 24, axisLabelFormatter: axisLabel },
      },
      interactionModel: {},
      highlightCallback: (_event, _time, _points, row) => this.#describe(this.#points[row]),
      unhighlightCallback: () => this.#describe(),
    });
  }

  remove() {
    this.#graph?.destroy();
    this.card.remove();
  }

  /** @param {Point} [point] The one under the pointer. */
  #describe(point) {
    const [time, ...bands] = point ?? [null];
    this.#moment.textContent = time === null ? "" : localTime(time);
    const entries = this.#lines.map(({ label, value }, line) => {
      const [low, mean, high] = bands[line] ?? [NaN, NaN, NaN];
      const pointed = Number.isNaN(mean) ? "–" : brief(mean);
      const spread = low < high && bands.length <= maxLinesWithSpread ? `${brief(low)} to ${brief(high)}` : "";
      const parts = [make("b", {}, point ? pointed : value), make("small", {}, spread)];
      return make("span", { title: label }, swatch(line), ...parts);
    });
    this.#legend.replaceChildren(...entries);
  }

  /**
   * Pointer events serve mouse and finger alike; the library's own touch handling would stop the page from scrolling.
   * @param {(from: number, to: number) => void} zoom
   */
  #zoomByDragging(zoom) {
    const frame = this.#frame;
    const shade = make("div", { className: "shade", hidden: true });
    frame.append(shade);
    frame.classList.add("zoomable");
    let start = NaN;
    const xOf = (/** @type {PointerEvent} */ event) => event.clientX - frame.getBoundingClientRect().left;
    const cancel = () => {
      start = NaN;
      shade.hidden = true;
    };
    frame.onpointerdown = (event) => {
      if (event.button !== 0 || this.#points.length === 0) return;
      start = xOf(event);
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = (event) => {
      if (Number.isNaN(start)) return;
      shade.hidden = false;
      shade.style.left = `${Math.min(start, xOf(event))}px`;
      shade.style.width = `${Math.abs(xOf(event) - start)}px`;
    };
    frame.onpointercancel = cancel;
    frame.onpointerup = (event) => {
      const [left, right] = [start, xOf(event)].sort((a, b) => a - b);
      cancel();
      if (this.#graph && right - left > 8) zoom(this.#graph.toDataXCoord(left), this.#graph.toDataXCoord(right));
    };
  }
}
