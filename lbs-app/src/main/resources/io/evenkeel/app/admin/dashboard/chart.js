// Lines over time, drawn by uPlot, with config revisions marked.

import uPlot from "./uplot.js";
import { h, show } from "./dom.js";
import { clock } from "./format.js";

const HEIGHT = 230;
const FONT = "system-ui, sans-serif";

/**
 * `lines` each have a `label` and a `colour`, which is a variable of style.css. One that is `dashed` lets
 * another show through: in a small fleet, p95 is the max.
 * `figure` and `tick` format a value for the legend and for the axis. `range(min, max)` gives the axis its ends.
 */
export function timeChart({ lines, figure, tick, range }) {
  let marks = [];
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
      cursor: { y: false, drag: { x: false, y: false }, sync: { key: "time" }, points: { size: 7 } },
      scales: { y: { range: (_, min, max) => range(min, max) } },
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
      hooks: { draw: [drawMarks], setCursor: [describe] },
    },
    [[], ...lines.map(() => [])],
    frame,
  );
  const resizes = new ResizeObserver(() => plot.setSize({ width: frame.clientWidth, height: HEIGHT }));
  resizes.observe(frame);
  const repaint = () => plot.redraw(false, true);
  addEventListener("theme", repaint);

  function drawMarks({ ctx, bbox, scales }) {
    const pixel = uPlot.pxRatio;
    let labelled = -Infinity;
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = colour("muted");
    ctx.lineWidth = pixel;
    ctx.setLineDash([4 * pixel, 3 * pixel]);
    ctx.font = `${11 * pixel}px ${FONT}`;
    ctx.textAlign = "center";
    ctx.textBaseline = "bottom";
    for (const mark of marks.filter(({ time }) => scales.x.min <= time && time <= scales.x.max)) {
      const x = plot.valToPos(mark.time, "x", true);
      ctx.beginPath();
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
      ctx.stroke();
      if (Math.abs(x - labelled) > ctx.measureText(`${mark.label} `).width) {
        ctx.fillText(mark.label, x, bbox.top - 3 * pixel);
        labelled = x;
      }
    }
    ctx.restore();
  }

  /** The legend has the values under the pointer, or else the latest. */
  function describe({ cursor, data }) {
    const at = cursor.idx ?? data[0].length - 1;
    show(
      legend,
      lines.map((line, i) => h(`li.${line.colour}`, `${line.label} `, h("b", figure(data[i + 1][at])))),
      data[0][at] && h("li.when", clock(data[0][at])),
    );
  }

  return {
    element,
    /** `columns` are the times, then one for each line. `revisions` each have a `time` and a `label`. */
    update(heading, columns, revisions) {
      marks = revisions;
      show(title, heading);
      const ends = (column) => `from ${figure(column[0])} to ${figure(column.at(-1))}`;
      const drawn = lines.map((line, i) => `${line.label} ${ends(columns[i + 1])}`);
      const marked = marks.filter(({ time }) => columns[0][0] <= time).map(({ label }) => `${label} marked`);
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
