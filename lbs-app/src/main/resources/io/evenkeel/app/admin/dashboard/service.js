// One service: what is wrong with it, how level it is, how it got there, and its endpoints.

import { get } from "./api.js";
import { capacityCard, loadCapacity } from "./capacity.js";
import { h, show } from "./dom.js";
import { endpointTable, stateOf, zoneCard } from "./endpoints.js";
import { explainDialog } from "./explain.js";
import * as format from "./format.js";
import { historyCharts } from "./history.js";
import { badge, grid, imbalanceTile, prose, tile, trafficTiles } from "./parts.js";
import { here, link } from "./place.js";
import { overflowCard, splitCard } from "./pools.js";
import { eventCard, troubleCards, worstFirst } from "./trouble.js";

const REVISIONS_SHOWN = 8;
const CALM_EVENTS = new Set(["owner", "drain", "revision", "squeeze"]);

export function servicePage({ service, redraw }) {
  let latest;
  const config = { revision: 0, revisions: [] };

  const top = h("div");
  const pools = h("div");
  const middle = h("div");
  const bottom = h("div.pair");
  const charts = historyCharts();
  const table = endpointTable(() => latest);
  const why = explainDialog(service);

  /** The history is read from the store, so it is asked for only after a change, and nothing waits for it. */
  function followConfig(revision) {
    if (revision !== config.revision) {
      config.revision = revision;
      get(`v1/config/${service}/history`).then(
        (history) => {
          config.revisions = history.revisions;
          redraw();
        },
        () => (config.revision = undefined),
      );
    }
  }

  return {
    title: service,
    element: h("div", top, pools, charts.element, middle, table.element, bottom, why.element),
    span: charts.span,
    async load(held) {
      const [status, capacity, explanation] = await Promise.all([
        held?.status ?? get(`v1/status/${service}`),
        held?.capacity ?? loadCapacity(service),
        why.load(held?.explanation),
      ]);
      followConfig(status.config_revision);
      return { status, capacity, explanation };
    },
    render({ status, capacity, explanation }) {
      latest = status;
      const troubles = worstFirst([...status.datacenter_trouble_details, ...status.trouble_details]);
      show(top, heading(status), h("div", troubleCards(troubles)), h("div", notes(status, troubles)), tiles(status));
      show(pools, splitCard(status), overflowCard(status));
      charts.update(status.history, status.events.map(mark), format.now());
      show(middle, capacityCard(capacity));
      table.update(status.endpoints);
      show(
        bottom,
        eventCard(status.events),
        figures(status),
        zoneCard(status),
        revisions(status.config_revision ? config.revisions : null),
      );
      why.render(explanation, status);
    },
    close: charts.close,
  };
}

function mark(event) {
  return { ...event, colour: CALM_EVENTS.has(event.kind) || event.label === "ended" ? "muted" : "bad" };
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
  const counts = Object.entries(Object.groupBy(status.endpoints, stateOf)).map(([state, rows]) => [state, rows.length]);
  const states = [...counts.sort(), ["suspect", status.suspects]].filter(([, number]) => number);
  const saved = status.machines_saved;
  return h(
    status.figures_as_of ? "dl.tiles.old" : "dl.tiles",
    imbalanceTile("max/avg", status),
    tile(
      "Busiest endpoint",
      status.busiest ? h("a.name", { href: here({ endpoint: status.busiest }) }, status.busiest) : format.text(),
      status.busiest && format.since(status.busiest_since),
    ),
    trafficTiles(status.rps, status.eps),
    tile(
      "Endpoints",
      format.fixed(status.endpoints.length),
      states.map(([state, number]) => `${format.fixed(number)} ${state}`).join(", "),
    ),
    status.cross_zone_share !== undefined &&
      tile("Crosses zones (estimate)", format.percent(status.cross_zone_share), "of its traffic"),
    saved !== undefined &&
      tile("Machines saved", format.fixed(Math.round(10 * saved) / 10 + 0, 1), "an estimate"),
  );
}

function notes(status, troubles) {
  const told = status.idle || troubles.some(({ kind, cause }) => kind === "outage" || cause.includes(status.holding));
  return [
    status.figures_as_of && h("p.note", `These figures are old: they are as of ${format.moment(status.figures_as_of)}.`),
    status.holding && !told && h("p.note", `Weights hold: ${status.holding}.`),
  ];
}

function figures(status) {
  const inRotation = status.endpoints.filter(({ weight }) => weight).length;
  const row = ({ figure, origins, endpoints }) => [
    format.METRIC_NAMES[figure],
    origins.length ? origins.join(", ") : badge("missing", "plain"),
    `${format.fixed(endpoints)} of ${format.fixed(inRotation)}`,
  ];
  const steps = Object.groupBy(status.figures.filter((figure) => figure.next_step), (figure) => figure.next_step);
  return h(
    "section.card.figures",
    h("h2", "Where the figures come from"),
    status.figures.length ? grid(["Figure", "From", ">Endpoints"], status.figures.map(row)) : h("p.muted", "It has none."),
    status.sources.map(({ origin, detail }) => h("p", `Source ${origin}: `, prose(detail))),
    Object.entries(steps).map(([step, lacking]) =>
      h("p", h("b", `To add ${lacking.map(({ figure }) => figure).join(", ")}: `), prose(step)),
    ),
    status.report_age_seconds !== undefined &&
      !status.figures_as_of &&
      h(
        "p.muted",
        `The oldest report is ${format.age(status.report_age_seconds)} old. `,
        `Its owner has skipped ${format.count(status.skipped_rounds, "round")}.`,
      ),
  );
}

/** `all` is null if none is stored, and empty until they have been read. */
function revisions(all) {
  const row = (entry) => [
    h("span.nowrap", `rev ${entry.revision}`),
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
