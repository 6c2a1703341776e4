// The page loads the chart library as a plain script, which defines this global.
declare const Dygraph: typeof import("dygraphs").default & {
  numericTicks: import("dygraphs").dygraphs.Ticker;
  PLUGINS: unknown[];
  Plugins: { Legend: unknown };
};
