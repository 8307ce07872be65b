// One service: how level it is, how it got there, and its endpoints.

import { get } from "./api.js";
import { timeChart } from "./chart.js";
import { h, show } from "./dom.js";
import { explainDialog } from "./explain.js";
import * as format from "./format.js";
import { badge, bar, grid, tile, troubles } from "./parts.js";
import { here, link, param } from "./place.js";
import { liveTable } from "./table.js";

const RANGES = [
  { id: "5m", title: "5 min", millis: 5 * 60_000 },
  { id: "", title: "30 min", millis: 30 * 60_000 },
  { id: "all", title: "All", millis: Infinity },
];
const STATE_TONES = { active: "good", warming: "warn", silent: "bad", draining: "plain" };
const REVISIONS_SHOWN = 8;
const MEAN_WEIGHT = 10_000;

export function servicePage({ service, refresh }) {
  let lines = {};
  let config = { revision: 0, revisions: [] };

  const top = h("div");
  const ranges = h("div.ranges", { role: "group", "aria-label": "Time range" });
  const bottom = h("div.pair");
  const ratios = timeChart({
    lines: [
      { label: "max/avg", colour: "max" },
      { label: "p95/avg", colour: "p95", dashed: true },
    ],
    figure: (value) => format.fixed(value, 2),
    tick: (value) => format.fixed(value, 2),
    range: (min, max) => [Math.min(1, min ?? 1), 1 + Math.max(0.2, 1.08 * (max - 1))],
  });
  const loads = timeChart({
    lines: ["max", "p95", "average", "p5"].map((name) => ({ label: name, colour: name, dashed: name === "p95" })),
    figure: (value) => format.load(lines.metric, value),
    tick: (value) => format.tick(lines.metric, value),
    range: (_, max) => [0, 1.08 * max || 1],
  });
  const charts = h("div.charts", ranges, h("div.pair", ratios.element, loads.element));
  const table = endpointTable(() => lines);
  const why = explainDialog(service);

  /** The history is read from the store, so it is asked for only after a change, and nothing waits for it. */
  function followConfig(revision) {
    if (revision !== config.revision) {
      config.revision = revision;
      get(`v1/config/${service}/history`).then(
        (history) => {
          config.revisions = history.revisions;
          refresh();
        },
        () => (config.revision = undefined),
      );
    }
  }

  function plot(history) {
    const range = RANGES.find(({ id }) => id === param("range")) ?? RANGES[1];
    const from = history.time.findIndex((time) => time >= history.time.at(-1) - range.millis);
    const [time, max, p95, average, p5] = ["time", "max", "p95", "average", "p5"].map((name) =>
      history[name].slice(from),
    );
    const overAverage = (column) => column.map((value, i) => (value === null ? null : value / average[i]));
    const marks = config.revisions.map((entry) => ({ time: Date.parse(entry.time), label: `rev ${entry.revision}` }));
    charts.hidden = history.time.length < 2;
    show(
      ranges,
      RANGES.map(({ id, title }) => h("a", { href: here({ range: id }), "aria-current": id === range.id }, title)),
    );
    ratios.update("Imbalance", [time, overAverage(max), overAverage(p95)], marks);
    loads.update(`${format.METRIC_NAMES[lines.metric] ?? "Load"} across endpoints`, [time, max, p95, average, p5], marks);
  }

  return {
    title: service,
    element: h("div", top, charts, table.element, bottom, why.element),
    async load() {
      const [status, explanation] = await Promise.all([get(`v1/status/${service}`), why.load()]);
      followConfig(status.config_revision);
      return { status, explanation };
    },
    render({ status, explanation }) {
      lines = status.load ?? { metric: lines.metric };
      show(top, heading(status), tiles(status), h("div", notes(status)));
      plot(status.history);
      table.update(status.endpoints);
      show(bottom, zones(status), revisions(status.config_revision ? config.revisions : null));
      why.render(explanation);
    },
    close() {
      ratios.close();
      loads.close();
    },
  };
}

function heading(status) {
  const fact = (name, value) => h("span", `${name} `, h("b", value));
  return h(
    "div.title",
    h("h1", status.service),
    h(
      "p.facts",
      fact("Strategy", format.strategy(status.strategy)),
      fact("Owner", format.text(status.owner)),
      fact("Config", status.config_revision ? `rev ${status.config_revision}` : "defaults"),
      fact("Table version", `${status.version ?? "none yet"}`),
      h("a", { href: link("clients", { service: status.service }) }, "Its clients"),
    ),
  );
}

function tiles(status) {
  const ratio = (label, value, note) => tile(label, format.fixed(value, 2), note, format.tone(value));
  const states = Object.entries({ ...status.states, suspect: status.suspects }).filter(([, number]) => number);
  const saved = status.machines_saved;
  return h(
    "dl.tiles",
    ratio("max/avg", status.max_over_avg, "the busiest, over the average"),
    ratio("p95/avg", status.p95_over_avg, "1.00 is level"),
    tile(
      "Endpoints",
      format.fixed(status.endpoints.length),
      states.map(([state, number]) => `${format.fixed(number)} ${state}`).join(", "),
    ),
    tile(
      "Oldest report",
      format.age(status.report_age_seconds),
      status.skipped_rounds === undefined ? "" : `${format.count(status.skipped_rounds, "round")} skipped`,
    ),
    status.cross_zone_share !== undefined &&
      tile("Crosses zones (estimate)", format.percent(status.cross_zone_share), "of its traffic"),
    tile(
      "Machines saved (estimate)",
      format.fixed(saved === undefined ? saved : Math.round(10 * saved) / 10 + 0, 1),
      "against equal weights",
    ),
  );
}

function notes(status) {
  const all = [...status.datacenter_troubles, ...status.troubles];
  const told = all.some((trouble) => trouble.includes(status.holding));
  return [troubles(all), status.holding && !told ? h("p.note", `Weights hold: ${status.holding}.`) : null];
}

function stateBadges({ state, suspect }) {
  return [badge(state, STATE_TONES[state]), suspect ? h("span", { title: suspect }, " ", badge("suspect", "bad")) : null];
}

function endpointTable(lines) {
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
  // Bars put the average in the middle, where the mark is.
  const loadBar = ({ load, state }) => {
    const { metric, average } = lines();
    const tone = state === "silent" || state === "draining" ? "plain" : format.tone(load / average);
    return bar(format.load(metric, load), load / average / 2, tone, 0.5);
  };
  return liveTable({
    title: "Endpoints",
    columns: [
      {
        id: "address",
        title: "Address",
        value: (row) => row.address,
        cell: ({ address }) => h("a", { href: here({ endpoint: address }), title: "Why this weight?" }, address),
      },
      words("host", "Host", "hostname"),
      words("zone", "Zone", "zone"),
      { id: "state", title: "State", value: (row) => row.state, cell: stateBadges },
      { id: "load", title: "Load", number: true, value: (row) => row.load, cell: loadBar },
      figure("weight", "Weight", "weight", (weight) => bar(format.fixed(weight), weight / MEAN_WEIGHT / 2, "accent", 0.5)),
      figure("rps", "Requests/s", "rps", (value) => format.fixed(value, 1)),
      figure("eps", "Errors/s", "eps", (value) => format.fixed(value, 1)),
      figure("age", "Reported", "report_age_seconds", format.age),
    ],
    sort: "-load",
    key: (row) => row.address,
    search: (row) => [row.address, row.hostname, row.zone, row.state, row.suspect ? "suspect" : ""],
    hint: "Search address, host, zone, state",
    empty: "No endpoints.",
  });
}

function zones({ zones: all, load }) {
  const row = (zone) => [
    zone.zone || h("span.muted", "no zone"),
    format.fixed(zone.endpoints),
    format.percent(zone.weight_share),
    format.load(load?.metric, zone.average_load),
    format.load(load?.metric, zone.max_load),
  ];
  return h(
    "section.card",
    h("h2", "Zones"),
    grid(["Zone", ">In rotation", ">Share of weight", ">Average load", ">Max load"], all.map(row)),
  );
}

/** `all` is null if none is stored, and empty until they have been read. */
function revisions(all) {
  const row = (entry) => [
    `rev ${entry.revision}`,
    format.moment(entry.time),
    h("pre", { title: `${entry.source}: ${entry.cause}` }, entry.diff.join("\n") || "the defaults"),
  ];
  return h(
    "section.card",
    h("h2", "Config revisions"),
    all?.length
      ? grid(["Revision", "Time", "Change"], all.slice(0, REVISIONS_SHOWN).map(row))
      : h("p.muted", all ? "Reading them from the routing DB…" : "None is stored, so the defaults apply."),
  );
}
