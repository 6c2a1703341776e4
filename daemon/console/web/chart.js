// One chart, with a cursor that follows the pointer or the arrow keys, a legend for that moment, and zoom.

import { timeLabel, valueTicks } from "./axes.js";
import { make, refill } from "./dom.js";
import { brief, localTime } from "./format.js";
import { plotOptions, stateColors, swatch } from "./plots.js";
import { nearest, sampleAt } from "./series.js";

/** @import { Graph } from "./plots.js" */
/** @import { Line, Picture } from "./series.js" */
/**
 * @typedef {object} Actions
 * @property {(from: number, to: number) => void} zoom
 * @property {() => void} widen
 * @property {(column: string, times: [number, number]) => void} deleteAmong
 */

// Any more, and the legend would wrap and push the chart from under the pointer.
const maxLinesWithDetail = 3;
const leastDragPixels = 8;
const leastAxisPixels = 54;
const mostKeyedStates = 12;

// The library's legend writes markup with inline styles, which the content security policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

const fixedOptions = {
  customBars: true,
  connectSeparatedPoints: true,
  resizable: /** @type {const} */ ("passive"),
  strokeWidth: 1.5,
  pointSize: 2,
  highlightCircleSize: 0,
  yRangePad: 8,
  gridLineColor: "rgba(134, 142, 150, 0.25)",
  axisLineColor: "rgba(134, 142, 150, 0.6)",
  axisLabelFontSize: 11,
  interactionModel: {},
};

export class Chart {
  #title = make("h2");
  #moment = make("span", { className: "moment muted" });
  #legend = make("div", { className: "legend" });
  #plot = make("div", { className: "plot" });
  #cursor = make("div", { className: "cursor", hidden: true });
  #empty = make("p", { className: "empty", hidden: true }, "Nothing to draw in this range.");
  #frame = make("div", { className: "frame", tabIndex: 0, role: "application" }, this.#plot, this.#cursor, this.#empty);
  #key = make("div", { className: "key muted" });
  #delete = make("button", { className: "link delete", hidden: true }, "Delete a reading here…");
  /** @type {Graph | null} */
  #graph = null;
  /** @type {Picture} */
  #picture = { kind: "line", title: "", bucketMs: 0, lines: [], window: [0, 0], resting: "" };
  /** @type {number | null} The moment under the pointer. */
  #pointed = null;
  /** @type {number | null} The moment that was clicked, or reached by keyboard. */
  #picked = null;
  #axisWidth = leastAxisPixels;
  #actions;

  /**
   * @param {HTMLElement} parent
   * @param {Actions} [actions]
   */
  constructor(parent, actions) {
    this.#actions = actions;
    const header = make("header", {}, this.#title, this.#moment, this.#legend);
    this.card = make("section", { className: "card chart" }, header, this.#frame, this.#key, this.#delete);
    this.#delete.onclick = () => this.#deletePicked();
    parent.append(this.card);
    this.#followPointer();
    this.#frame.onkeydown = (event) => this.#takeKey(event);
    this.#frame.onblur = () => (header.ariaLive = "off");
    this.#frame.addEventListener("keydown", () => (header.ariaLive = "polite"));
  }

  /** @param {Picture} picture */
  draw(picture) {
    this.#picture = picture;
    this.#title.textContent = picture.title;
    this.#frame.ariaLabel = `Chart of ${picture.title}. The arrow keys read its points; plus and minus zoom.`;
    this.card.classList.toggle("strip", picture.kind === "strip");
    this.card.style.setProperty("--lines", String(picture.lines.length));
    if (picture.kind === "strip") this.#drawKey();
    const isBlank = picture.lines.every(({ samples }) => samples.length === 0);
    this.#empty.hidden = !isBlank;
    this.#plot.classList.toggle("blank", isBlank);
    if (!isBlank) this.#drawPlot();
    const [from, to] = picture.window;
    if (isBlank || (this.#picked !== null && (this.#picked < from || this.#picked > to))) this.#picked = null;
    this.#describe();
  }

  remove() {
    this.#graph?.destroy();
    this.card.remove();
  }

  #drawPlot() {
    const { file, ...options } = plotOptions(this.#picture);
    if (this.#graph) {
      this.#graph.resize();
      this.#graph.updateOptions({ ...options, file });
    } else {
      const ticker = this.#picture.kind === "strip" ? () => [] : valueTicks;
      const x = { drawGrid: false, pixelsPerLabel: 65, axisLabelWidth: 80, axisLabelFormatter: timeLabel };
      const y = { axisLabelWidth: this.#axisWidth, pixelsPerLabel: 24, ticker };
      this.#graph = new Dygraph(this.#plot, file, { ...fixedOptions, ...options, axes: { x, y } });
    }

    const labels = [...this.#plot.querySelectorAll(".dygraph-axis-label-y")];
    const width = Math.max(leastAxisPixels, ...labels.map(({ textContent }) => 8 + 6.5 * (textContent?.length ?? 0)));
    if (width === this.#axisWidth) return;
    // The library leaves the old axis behind if a new one is wider.
    this.#axisWidth = width;
    this.#graph.destroy();
    this.#graph = null;
    this.#drawPlot();
  }

  #drawKey() {
    const entries = [...stateColors(this.#picture)].slice(0, mostKeyedStates).map(([state, color]) => {
      const patch = make("i");
      patch.style.background = color;
      return make("span", {}, patch, brief(state));
    });
    refill(this.#key, entries);
  }

  /** How far a sample is drawn from its time: a bar stands in the middle of its bucket. */
  get #shiftMs() {
    return this.#picture.kind === "bars" ? this.#picture.bucketMs / 2 : 0;
  }

  /** A click is rarely on the very pixel of a spike, so this reaches a little to both sides. */
  #deletePicked() {
    const { column, bucketMs, window } = this.#picture;
    if (column === undefined || this.#picked === null) return;
    const slackMs = (4 * (window[1] - window[0])) / this.#frame.clientWidth;
    this.#actions?.deleteAmong(column, [this.#picked - slackMs, this.#picked + bucketMs + slackMs + 1]);
  }

  #describe() {
    const time = this.#pointed ?? this.#picked;
    this.#cursor.hidden = time === null;
    if (time !== null) this.#cursor.style.left = `${this.#graph?.toDomXCoord(time + this.#shiftMs)}px`;
    this.#delete.hidden = this.#picked === null || this.#picture.column === undefined;
    this.#moment.textContent = time === null ? this.#picture.resting : localTime(time);
    const entries = this.#picture.lines.map((line, place) => {
      const [value, detail] = time === null ? [line.resting, ""] : this.#readLine(line, time);
      const shown = this.#picture.lines.length <= maxLinesWithDetail ? detail : "";
      const title = `${line.label} ${detail}`.trim();
      return make("span", { title }, swatch(place), make("b", {}, value), make("small", {}, shown));
    });
    refill(this.#legend, entries);
  }

  /**
   * @param {Line} line
   * @param {number} time
   */
  #readLine({ samples }, time) {
    const sample = sampleAt(samples, time, this.#picture.kind);
    if (!sample) return ["–", ""];
    const { value, low, high } = sample;
    const [ownDay, ownClock] = localTime(sample.time).split(" ");
    const when = localTime(time).startsWith(ownDay) ? `at ${ownClock}` : `on ${ownDay}`;
    const details = [low !== high && `${brief(low)} to ${brief(high)}`, sample.time !== time && when];
    return [brief(value), details.filter(Boolean).join(" ")];
  }

  #samples() {
    return this.#picture.lines.flatMap(({ samples }) => samples);
  }

  /** @param {KeyboardEvent} event */
  #takeKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const times = [...new Set(this.#samples().map(({ time }) => time))].sort((a, b) => a - b);
    const place = this.#picked === null ? -1 : times.indexOf(this.#picked);
    const stride = event.shiftKey ? 10 : 1;
    const [from, to] = this.#picture.window;
    const middle = this.#picked ?? (from + to) / 2;
    const pick = (/** @type {number} */ next) => times[Math.max(0, Math.min(next, times.length - 1))] ?? null;
    const zoomIn = () => this.#actions?.zoom((from + middle) / 2, (middle + to) / 2);
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      ArrowLeft: () => (this.#picked = pick(place < 0 ? Infinity : place - stride)),
      ArrowRight: () => (this.#picked = pick(place < 0 ? 0 : place + stride)),
      Home: () => (this.#picked = pick(0)),
      End: () => (this.#picked = pick(Infinity)),
      Escape: () => (this.#picked = null),
      Delete: () => this.#deletePicked(),
      "+": zoomIn,
      "=": zoomIn,
      "-": this.#actions?.widen,
    };
    const action = keys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    this.#pointed = null;
    this.#describe();
  }

  /** Pointer events serve mouse and finger alike; the library's own touch handling would stop the page from scrolling. */
  #followPointer() {
    const frame = this.#frame;
    const shade = make("div", { className: "shade", hidden: true });
    frame.append(shade);
    let start = NaN;
    const xOf = (/** @type {PointerEvent} */ event) => event.clientX - frame.getBoundingClientRect().left;
    const timeAt = (/** @type {number} */ x) => this.#graph?.toDataXCoord(x) ?? 0;
    const momentAt = (/** @type {number} */ x) => nearest(this.#samples(), timeAt(x) - this.#shiftMs)?.time ?? null;
    const release = () => {
      start = NaN;
      shade.hidden = true;
      this.#pointed = null;
      this.#describe();
    };
    frame.onpointerdown = (event) => {
      if (event.button !== 0 || !this.#empty.hidden) return;
      start = xOf(event);
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = (event) => {
      this.#pointed = momentAt(xOf(event));
      this.#describe();
      if (Number.isNaN(start) || !this.#actions) return;
      shade.hidden = false;
      shade.style.left = `${Math.min(start, xOf(event))}px`;
      shade.style.width = `${Math.abs(xOf(event) - start)}px`;
    };
    frame.onpointercancel = frame.onpointerleave = release;
    frame.onpointerup = (event) => {
      if (Number.isNaN(start)) return;
      const [left, right] = [start, xOf(event)].sort((a, b) => a - b);
      const clicked = momentAt(right);
      if (right - left > leastDragPixels) this.#actions?.zoom(timeAt(left), timeAt(right));
      else this.#picked = clicked === this.#picked ? null : clicked;
      release();
    };
  }
}
