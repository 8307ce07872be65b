// The span of time that charts show. It follows the present, unless the URL fixes both of its ends.

import { h } from "./dom.js";
import { clock, moment } from "./format.js";
import { here, param } from "./place.js";

const RANGES = [
  { id: "5m", title: "5 min", millis: 5 * 60_000 },
  { id: "", title: "30 min", millis: 30 * 60_000 },
  { id: "all", title: "All", millis: Infinity },
];

export function fixedSpan() {
  const [from, to] = [Number(param("from")), Number(param("to"))];
  return from > 0 && to > from && to < 8e15 ? { from, to } : null;
}

const chosen = () => RANGES.find(({ id }) => id === param("range")) ?? RANGES[1];

/** From `first`, when the history began, until `now`, when it was read. */
export function span(first, now) {
  return fixedSpan() ?? { from: Math.max(first, now - chosen().millis), to: now };
}

export function rangeLinks(shown) {
  const fixed = fixedSpan();
  const address = new URL(here(shown), location.href).href;
  return [
    h("span.muted", fixed ? `${moment(fixed.from)} to ${clock(fixed.to)}` : "Drag across a chart to zoom."),
    RANGES.map(({ id, title }) =>
      h("a", { href: here({ range: id, from: "", to: "" }), "aria-current": !fixed && id === chosen().id }, title),
    ),
    h("a", { href: address, "data-copy": address, title: "Copies a link to exactly these times" }, "Link to this range"),
  ];
}
