// The small pieces that several pages share.

import { h } from "./dom.js";
import { link } from "./place.js";

export function tile(label, value, note, tone = "plain") {
  return h("div.tile", h("dt", label), h(`dd.figure.${tone}`, value), h("dd.muted", note));
}

export function badge(words, tone) {
  return h(`span.badge.${tone}`, words);
}

export function troubles(messages) {
  return messages.map((message) => h("p.trouble", message));
}

export function serviceLink(name) {
  return h("a", { href: link(`services/${name}`) }, name);
}

/** A bar with its figure beside it. `fill` and `mark` are fractions of the width. */
export function bar(label, fill, tone, mark) {
  const scaled = (fraction) => Math.round(100 * Math.min(1, Math.max(0, fraction || 0)));
  return h(
    "span.bar",
    h("span", label),
    h(
      "svg",
      { viewBox: "0 0 100 12", preserveAspectRatio: "none", "aria-hidden": "true" },
      h("rect.track", { y: 3, width: 100, height: 6 }),
      h(`rect.${tone}`, { y: 3, width: scaled(fill), height: 6 }),
      mark != null && h("rect.mark", { x: scaled(mark) - 0.5, width: 1, height: 12 }),
    ),
  );
}

/** A table that is neither sorted nor paged. A heading that starts with ">" heads a column of numbers. */
export function grid(headings, rows) {
  const kind = (column) => (headings[column].startsWith(">") ? ".number" : "");
  return h(
    "div.scroll",
    h(
      "table",
      h("thead", h("tr", headings.map((text, i) => h(`th${kind(i)}`, { scope: "col" }, text.replace(/^>/, ""))))),
      h("tbody", rows.map((row) => h("tr", row.map((cell, i) => h(`td${kind(i)}`, cell))))),
    ),
  );
}
