// Every service, the least level first.

import { overview } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, bar, serviceLink, tile, troubles } from "./parts.js";
import { link, param } from "./place.js";
import { liveTable } from "./table.js";

const TROUBLES_SHOWN = 5;

const size = (service) => format.sum(Object.values(service.states));
const state = (service) => (service.troubles.length ? "trouble" : service.holding ? "holding" : "running");

const COLUMNS = [
  { id: "service", title: "Service", value: (row) => row.service, cell: (row) => serviceLink(row.service) },
  {
    id: "max",
    title: "max/avg",
    number: true,
    value: (row) => row.max_over_avg,
    cell: ({ max_over_avg: ratio }) => bar(format.fixed(ratio, 2), ratio - 1, format.tone(ratio)),
  },
  {
    id: "p95",
    title: "p95/avg",
    number: true,
    value: (row) => row.p95_over_avg,
    cell: (row) => format.fixed(row.p95_over_avg, 2),
  },
  {
    id: "load",
    title: "Average load",
    number: true,
    value: (row) => row.load?.average,
    cell: ({ load }) => [format.load(load?.metric, load?.average), load && h("span.muted", ` ${load.metric}`)],
  },
  { id: "endpoints", title: "Endpoints", number: true, value: size, cell: (row) => format.fixed(size(row)) },
  { id: "strategy", title: "Strategy", value: (row) => format.strategy(row.strategy) },
  { id: "owner", title: "Owner", value: (row) => row.owner, cell: (row) => format.text(row.owner) },
  { id: "state", title: "State", value: state, cell: describeState },
];

function describeState(service) {
  if (service.troubles.length) {
    return badge(service.suspects ? `trouble: ${format.count(service.suspects, "suspect")}` : "trouble", "bad");
  }
  if (service.skipped_rounds === undefined) {
    return h("span.muted", service.version === undefined ? "no endpoints yet" : "not known");
  }
  return service.holding ? h("span.muted", service.holding) : badge("running", "good");
}

export function servicesPage() {
  const top = h("div");
  const table = liveTable({
    title: "Services",
    columns: COLUMNS,
    sort: "-max",
    key: (row) => row.service,
    search: (row) => [row.service, row.owner, state(row)],
    hint: "Search by name or owner",
    empty: "No services yet. One exists once an endpoint reports, or its file lists one.",
  });
  return {
    title: "Services",
    element: h("div", top, table.element),
    load: overview,
    render(status) {
      const owner = param("owner");
      show(
        top,
        h("h1", `Datacenter ${status.datacenter}`),
        tiles(status),
        h("div", allTroubles(status)),
        owner ? h("p.note", `Only the services of ${owner} are listed. `, h("a", { href: link("") }, "List all")) : null,
      );
      table.update(status.services.filter((service) => !owner || service.owner === owner));
    },
  };
}

function tiles({ services, workers }) {
  const worst = services[0]?.max_over_avg;
  const troubled = services.filter((service) => service.troubles.length).length;
  const silent = format.sum(services.map((service) => service.states.silent));
  const away = workers.filter((worker) => !worker.reachable).length;
  const refusing = format.sum(workers.map((worker) => worker.refusing));
  const tally = (label, total, faulty, fault) =>
    tile(label, format.fixed(total), faulty ? badge(`${format.fixed(faulty)} ${fault}`, "bad") : `none ${fault}`);
  return h(
    "dl.tiles",
    tile(
      "Worst max/avg",
      format.fixed(worst, 2),
      worst ? serviceLink(services[0].service) : "no load reported",
      format.tone(worst),
    ),
    tally("Services", services.length, troubled, "in trouble"),
    tally("Endpoints", format.sum(services.map(size)), silent, "silent"),
    tally("Workers", workers.length, away, "unreachable"),
    tally("xDS streams", format.sum(workers.map((worker) => worker.streams)), refusing, "refusing"),
  );
}

function allTroubles(status) {
  const troubled = status.services.filter((service) => service.troubles.length);
  return troubles([
    ...status.troubles,
    ...troubled.slice(0, TROUBLES_SHOWN).map((row) => [serviceLink(row.service), `: ${row.troubles.join(" ")}`]),
    ...(troubled.length > TROUBLES_SHOWN
      ? [h("a", { href: link("", { q: "trouble" }) }, `List all ${format.fixed(troubled.length)} services in trouble`)]
      : []),
  ]);
}
