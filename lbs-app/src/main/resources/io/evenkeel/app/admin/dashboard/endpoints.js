// A service's endpoints, one by one and by zone.

import { h } from "./dom.js";
import * as format from "./format.js";
import { badge, bar, grid } from "./parts.js";
import { here } from "./place.js";
import { liveTable } from "./table.js";

const STATE_TONES = { active: "good", warming: "warn", silent: "warn", failing: "bad", stalling: "bad", unhealthy: "bad" };
const MEAN_WEIGHT = 10_000;

const labels = (row) => Object.entries(row.labels ?? {}).map(([name, value]) => `${name}=${value}`);

export function stateOf(row) {
  const failing = row.error_rate !== undefined && "failing";
  return ["drained", "unhealthy", "stalling"].find((state) => row[state]) ?? (failing || row.state);
}

/** `service()` gives the service's latest status. */
export function endpointTable(service) {
  const figure = (id, title, name, words) => ({
    id,
    title,
    number: true,
    value: (row) => row[name],
    cell: (row) => words(row[name]),
  });
  const words = (id, title, name) => ({
    id,
    title,
    value: (row) => row[name] || null,
    cell: (row) => format.text(row[name]),
  });
  const stateCell = (row) => {
    const state = stateOf(row);
    return [
      badge(state, STATE_TONES[state] ?? "plain"),
      state === "failing" && h("span.bad", ` ${format.percent(row.error_rate, 0)}`),
      state !== "silent" && row.state === "silent" && [" ", badge("silent", "warn")],
      row.suspect && h("span", { title: row.suspect }, " ", badge("suspect", "bad")),
    ];
  };
  // Bars put the average in the middle, where the mark is.
  const loadCell = ({ load, state, hot_since: hotSince }) => {
    const { metric, average } = service().load ?? {};
    const judged = !service().idle && load !== undefined && state !== "silent" && state !== "draining";
    return [
      bar(format.load(metric, load), load / average / 2, judged ? format.tone(load / average) : "plain", 0.5),
      hotSince && h("small.muted", `hot since ${format.moment(hotSince)}`),
    ];
  };
  return liveTable({
    title: "Endpoints",
    columns: [
      {
        id: "address",
        title: "Address",
        value: (row) => row.address,
        cell: (row) => h("a", { href: here({ endpoint: row.address }), title: labels(row).join("\n") || null }, row.address),
      },
      words("host", "Host", "hostname"),
      words("zone", "Zone", "zone"),
      { id: "state", title: "State", value: stateOf, cell: stateCell },
      { id: "load", title: "Load", number: true, value: (row) => row.load, cell: loadCell },
      figure("weight", "Weight", "weight", (weight) => bar(format.fixed(weight), weight / MEAN_WEIGHT / 2, "accent", 0.5)),
      figure("rps", "Requests/s", "rps", format.rate),
      figure("eps", "Errors/s", "eps", format.rate),
      figure("age", "Reported", "report_age_seconds", format.age),
    ],
    sort: "-load",
    key: (row) => row.address,
    search: (row) => [row.address, row.hostname, row.zone, stateOf(row), row.state, row.suspect && "suspect", ...labels(row)],
    hint: "Search address, host, zone, label, state",
    empty: "No endpoints.",
  });
}

export function zoneCard({ zones, load }) {
  const row = (zone) => [
    zone.zone || h("span.muted", "no zone"),
    !zone.drained
      ? [format.fixed(zone.endpoints), zone.draining > 0 && h("span.muted", ` of ${format.fixed(zone.endpoints + zone.draining)}`)]
      : badge("drained", "plain"),
    format.percent(zone.weight_share),
    format.load(load?.metric, zone.average_load),
    format.load(load?.metric, zone.max_load),
  ];
  return h(
    "section.card.zones",
    h("h2", "Zones"),
    grid(["Zone", ">In rotation", ">Share of weight", ">Average load", ">Max load"], zones.map(row)),
  );
}
