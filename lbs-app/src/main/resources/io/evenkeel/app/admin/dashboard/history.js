// A service's charts: its imbalance, its load in each unit that it has had, and its traffic.

import { timeChart } from "./chart.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { go } from "./place.js";
import { rangeLinks, span } from "./range.js";

const LOADS = ["max", "p95", "average", "p5"];
const LEAD_MS = 60_000;
const fromZero = (_, max) => [0, 1.08 * max || 1];
const hasAny = (column) => column.some((value) => value !== null);

export function historyCharts() {
  const ranges = h("div.ranges", { role: "group", "aria-label": "Time range" });
  const row = h("div.plots");
  const element = h("div", ranges, row);
  const charts = new Map();
  let shown;

  /** Draws the chart of this name, which is made when it first has something to show. */
  function draw(name, order, options, heading, columns, marks) {
    const wanted = columns.slice(1).some(hasAny);
    if (wanted && !charts.has(name)) {
      charts.set(name, timeChart({ ...options, onZoom: (from, to) => go({ from, to }) }));
      charts.get(name).element.style.order = order;
      row.append(charts.get(name).element);
    }
    const chart = charts.get(name);
    if (chart) {
      chart.element.hidden = !wanted;
      chart.update(heading, columns, shown, marks);
    }
  }

  return {
    element,
    /** The times in sight. */
    span: () => shown,
    update(whole, marks, now) {
      // A history begins with the change of owner just before its first point.
      const first = whole.time[0] ?? now;
      const adopted = marks.findLast(({ kind, time }) => kind === "owner" && time <= first && first - time < LEAD_MS);
      shown = span(adopted?.time ?? first, Math.max(now, whole.time.at(-1) ?? 0));
      const inSight = (_, i) => shown.from <= whole.time[i] && whole.time[i] <= shown.to;
      const history = Object.fromEntries(Object.entries(whole).map(([name, column]) => [name, column.filter(inSight)]));
      const { time, average, idle } = history;
      element.hidden = whole.time.length < 2;
      show(ranges, rangeLinks(shown), time.length === 0 && h("p.note", "Its owner has no figures for these times."));

      const overAverage = (column) => column.map((value, i) => (value === null || idle[i] ? null : value / average[i]));
      const ratios = [time, overAverage(history.max), overAverage(history.p95), history.round_robin];
      draw("imbalance", 0, IMBALANCE, "Imbalance", ratios, marks);
      for (const metric of ["cpu", "gpu", "utilization", "inflight", "load"]) {
        const only = (column) => column.map((value, i) => ((history.metric[i] ?? "load") === metric ? value : null));
        const heading = `${format.METRIC_NAMES[metric] ?? "Load"} across endpoints`;
        draw(metric, 1, loadOptions(metric), heading, [time, ...LOADS.map((name) => only(history[name]))], marks);
      }
      draw("traffic", 2, TRAFFIC, "Traffic", [time, history.rps, history.eps], marks);
    },
    close() {
      charts.forEach((chart) => chart.close());
    },
  };
}

const IMBALANCE = {
  lines: [
    { label: "max/avg", colour: "max" },
    { label: "p95/avg", colour: "p95", dashed: true },
    { label: "round robin", colour: "muted", dashed: true },
  ],
  figure: (value) => format.fixed(value, 2),
  tick: (value) => format.fixed(value, 2),
  range: (min, max) => [Math.min(1, min ?? 1), 1 + Math.max(0.2, 1.08 * (max - 1))],
};

const TRAFFIC = {
  lines: [
    { label: "requests/s", colour: "p5" },
    { label: "errors/s", colour: "max", dashed: true },
  ],
  figure: format.rate,
  tick: format.compact,
  range: fromZero,
};

function loadOptions(metric) {
  return {
    lines: LOADS.map((name) => ({ label: name, colour: name, dashed: name === "p95" })),
    figure: (value) => format.load(metric, value),
    tick: (value) => format.tick(metric, value),
    range: fromZero,
  };
}
