// Lines over time, drawn by uPlot, with events marked.

import uPlot from "./uplot.js";
import { h, show } from "./dom.js";
import { clock } from "./format.js";

const HEIGHT = 210;
/** How near the pointer must be to a mark to read its event, in pixels. */
const REACH = 8;
const FONT = "system-ui, sans-serif";

/**
 * `lines` each have a `label` and a `colour`, which is a variable of style.css. One that is `dashed` lets
 * another show through: in a small fleet, p95 is the max.
 * `figure` and `tick` format a value for the legend and for the axis. `range(min, max)` gives the axis its ends.
 * `onZoom(from, to)` is told of the times that the reader has dragged across.
 */
export function timeChart({ lines, figure, tick, range, onZoom }) {
  let marks = [];
  let span = { from: 0, to: 1 };
  const title = h("h2");
  const legend = h("ul.legend");
  const frame = h("div.plot", { role: "img" });
  const element = h("section.card.chart", title, frame, legend);

  const axis = {
    font: `12px ${FONT}`,
    stroke: () => colour("muted"),
    grid: { stroke: () => colour("grid"), width: 1 },
    ticks: { show: false },
  };
  const plot = new uPlot(
    {
      width: 300,
      height: HEIGHT,
      ms: 1,
      padding: [20, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: true, y: false, setScale: false, dist: 8 }, sync: { key: "time", filters: { pub: (type) => type.startsWith("mousemove") } }, points: { size: 7 } },
      scales: { x: { range: () => [span.from, span.to] }, y: { range: (_, min, max) => range(min, max) } },
      axes: [
        { ...axis, size: 28, space: 90, values: (_, times) => times.map(clock) },
        { ...axis, size: 52, space: 34, values: (_, values) => values.map(tick) },
      ],
      series: [
        {},
        ...lines.map((line) => ({
          stroke: () => colour(line.colour),
          width: 2,
          dash: line.dashed ? [4 * uPlot.pxRatio, 5 * uPlot.pxRatio] : [],
          points: { show: false },
        })),
      ],
      hooks: { draw: [drawMarks], setCursor: [describe], setSelect: [zoom] },
    },
    [[], ...lines.map(() => [])],
    frame,
  );
  const resizes = new ResizeObserver(() => plot.setSize({ width: frame.clientWidth, height: HEIGHT }));
  resizes.observe(frame);
  const repaint = () => plot.redraw(false, true);
  addEventListener("theme", repaint);

  function zoom({ select: { left, width } }) {
    if (width > 0) {
      onZoom(...[left, left + width].map((x) => Math.round(plot.posToVal(x, "x"))));
      plot.setSelect({ width: 0, height: 0 }, false);
    }
  }

  function drawMarks({ ctx, bbox }) {
    const pixel = uPlot.pxRatio;
    const labelled = [];
    ctx.save();
    const inks = { muted: colour("muted"), bad: colour("bad") };
    ctx.lineWidth = pixel;
    ctx.setLineDash([4 * pixel, 3 * pixel]);
    ctx.font = `${11 * pixel}px ${FONT}`;
    ctx.textAlign = "center";
    ctx.textBaseline = "bottom";
    // Where labels would collide, a trouble has its own, and then the later event.
    for (const mark of marks.toReversed().sort((a, b) => (a.colour !== "bad") - (b.colour !== "bad"))) {
      ctx.strokeStyle = ctx.fillStyle = inks[mark.colour];
      const x = plot.valToPos(mark.time, "x", true);
      ctx.beginPath();
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
      ctx.stroke();
      const label = mark.kind === "owner" ? "owner" : mark.label;
      const half = ctx.measureText(` ${label} `).width / 2;
      const middle = Math.max(half, Math.min(x, ctx.canvas.width - half));
      if (labelled.every((other) => Math.abs(middle - other.middle) > half + other.half)) {
        ctx.fillText(label, middle, bbox.top - 3 * pixel);
        labelled.push({ middle, half });
      }
    }
    ctx.restore();
  }

  /** The legend has the values under the pointer, or else the latest. */
  function describe({ cursor, data }) {
    const at = cursor.idx ?? data[0].findLastIndex((_, i) => data.slice(1).some((column) => column[i] !== null));
    const near = marks.filter(({ time }) => cursor.left >= 0 && Math.abs(plot.valToPos(time, "x") - cursor.left) < REACH);
    frame.title = near.map(({ time, text }) => `${clock(time)} ${text}`).join("\n");
    show(
      legend,
      lines.map((line, i) =>
        h(`li.${line.colour}`, { "data-dashed": line.dashed || null }, `${line.label} `, h("b", figure(data[i + 1][at]))),
      ),
      data[0][at] && h("li.when", clock(data[0][at])),
    );
  }

  return {
    element,
    /** `columns` are the times, then one for each line. `events` each have a `time`, `label`, `text` and `colour`. */
    update(heading, columns, shown, events) {
      span = shown;
      marks = events.filter(({ time }) => span.from <= time && time <= span.to);
      show(title, heading);
      const known = (value) => value !== null;
      const ends = (column) => `from ${figure(column.find(known))} to ${figure(column.findLast(known))}`;
      const drawn = lines.map((line, i) => `${line.label} ${ends(columns[i + 1])}`);
      const marked = marks.map(({ label }) => `${label} marked`);
      frame.ariaLabel = `${heading}: ${[...drawn, ...marked].join(", ")}`;
      plot.setData(columns);
      describe(plot);
    },
    close() {
      resizes.disconnect();
      removeEventListener("theme", repaint);
      plot.destroy();
    },
  };
}

/** A canvas cannot use a CSS variable, so this has the document work it out. */
function colour(variable) {
  const probe = document.body.appendChild(h("span", { hidden: "" }));
  probe.style.color = `var(--${variable})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}
