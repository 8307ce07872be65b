// The small pieces that several pages share.

import { h } from "./dom.js";
import * as format from "./format.js";
import { link } from "./place.js";

export function tile(label, value, note, tone = "plain") {
  return h("div.tile", h("dt", label), h(`dd.figure.${tone}`, value), h("dd.muted", note));
}

/** A service's max/avg, beside what round robin would give. */
export function imbalanceTile(label, service, note = "1.00 is level") {
  if (service.idle) {
    return tile(label, "Idle", "nothing to level");
  }
  const { max_over_avg: ratio, round_robin_max_over_avg: roundRobin } = service;
  return h(
    "div.tile.twin",
    h("div", h("dt", label), h(`dd.figure.${format.tone(ratio)}`, format.fixed(ratio, 2)), h("dd.muted", ratio ? note : "no load is known")),
    roundRobin && h("div", h("dt", "Round robin"), h("dd.figure.muted", format.fixed(roundRobin, 2)), h("dd.muted", "an estimate")),
  );
}

export function trafficTiles(rps, eps) {
  const share = rps > 0 && eps !== undefined ? eps / rps : undefined;
  return [
    tile("Requests/s", format.rate(rps), rps === undefined && "not known"),
    tile(
      "Errors/s",
      format.rate(eps),
      eps === undefined ? "not known" : share !== undefined && `${format.percent(share)} of requests`,
      share >= 0.05 ? "bad" : "plain",
    ),
  ];
}

/** The server's sentences have commands and keys between backquotes. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));
}

export function command(line) {
  return h("div.command", h("pre", line), h("button", { type: "button", "data-copy": line }, "Copy"));
}

export function badge(words, tone) {
  return h(`span.badge.${tone}`, words);
}

/** For what the page itself has failed to get. */
export function warnings(messages) {
  return messages.map((message) => h("p.trouble.warning", message));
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
    "div.rows",
    h(
      "table",
      h("thead", h("tr", headings.map((text, i) => h(`th${kind(i)}`, { scope: "col" }, text.replace(/^>/, ""))))),
      h("tbody", rows.map((row) => h("tr", row.map((cell, i) => h(`td${kind(i)}`, { "data-label": headings[i].replace(/^>/, "") }, cell))))),
    ),
  );
}
