// The first screen: what is wrong, and then every service, the least level first.

import { hasToken, overview } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, bar, command, imbalanceTile, prose, serviceLink, tile, trafficTiles } from "./parts.js";
import { link, param } from "./place.js";
import { liveTable } from "./table.js";
import { eventCard, isTrouble, troubleBadge, troubleCards, worstFirst } from "./trouble.js";

const TROUBLES_SHOWN = 5;

const size = (service) => format.sum(Object.values(service.states));
const inTrouble = (service) => service.trouble_details.some(isTrouble);
const state = (service) => (inTrouble(service) ? "trouble" : service.idle ? "idle" : service.holding ? "holding" : "running");
/** An idle service's ratios are those of noise. */
const ratio = (name) => (service) => (service.idle ? undefined : service[name]);
const number = (id, title, value, words) => ({ id, title, number: true, value, cell: (row) => words(value(row), row) });
const twoPlaces = (value) => format.fixed(value, 2);

const COLUMNS = [
  { id: "service", title: "Service", value: (row) => row.service, cell: (row) => serviceLink(row.service) },
  { id: "state", title: "State", value: state, cell: describeState },
  number("max", "max/avg", ratio("max_over_avg"), (value) => bar(twoPlaces(value), value - 1, format.tone(value))),
  number("rr", "Round robin", ratio("round_robin_max_over_avg"), twoPlaces),
  number("p95", "p95/avg", ratio("p95_over_avg"), twoPlaces),
  number(
    "load",
    "Average load",
    (row) => row.load?.average,
    (value, { load }) => [format.load(load?.metric, value), load && h("span.muted", ` ${load.metric}`)],
  ),
  number("rps", "Requests/s", (row) => row.rps, format.rate),
  number("eps", "Errors/s", (row) => row.eps, format.rate),
  number("endpoints", "Endpoints", size, (value) => format.fixed(value)),
  { id: "strategy", title: "Strategy", value: (row) => format.strategy(row.strategy) },
  { id: "owner", title: "Owner", value: (row) => row.owner, cell: (row) => format.text(row.owner) },
];

function describeState(service) {
  if (inTrouble(service)) {
    return [troubleBadge(service.trouble_details[0]), service.figures_as_of && [" ", badge("old figures", "warn")]];
  }
  if (service.figures_as_of) {
    return badge("old figures", "warn");
  }
  const errors = service.trouble_details.find(({ kind }) => kind === "requests_failing");
  if (errors) {
    return troubleBadge(errors);
  }
  if (service.skipped_rounds === undefined || service.version === undefined) {
    return h("span.muted", service.version === undefined ? "no endpoints yet" : "not known");
  }
  if (service.idle) {
    return badge("idle", "plain");
  }
  return service.holding ? h("span.muted", service.holding) : badge("running", "good");
}

export function servicesPage() {
  const top = h("div");
  const bottom = h("div");
  const table = liveTable({
    title: "Services",
    columns: COLUMNS,
    sort: "-max",
    key: (row) => row.service,
    search: (row) => [row.service, row.owner, state(row), ...row.trouble_details.map(({ kind }) => kind)],
    hint: "Search by name, owner or state",
    empty: "No services.",
  });
  return {
    title: "Services",
    element: h("div", top, table.element, bottom),
    load: (held) => held ?? overview(),
    render(status) {
      const owner = param("owner");
      const none = status.services.length === 0;
      show(
        top,
        h("h1", `Datacenter ${status.datacenter}`),
        h("div", allTroubles(status)),
        none ? firstStep() : tiles(status),
        owner && h("p.note", `Only the services of ${owner} are listed. `, h("a", { href: link("") }, "List all")),
      );
      table.element.hidden = none;
      table.update(status.services.filter((service) => !owner || service.owner === owner));
      show(bottom, eventCard(status.events, true));
    },
  };
}

function firstStep() {
  const token = hasToken() ? ' -H "Authorization: Bearer $TOKEN"' : "";
  const report = JSON.stringify({ service: "hello", address: "127.0.0.1:8080", cpu: 0.4 });
  return h(
    "section.card.start",
    h("h2", "No services yet"),
    h("p", "One exists once an endpoint reports, and shows here by itself. To try that:"),
    command(`curl${token} -d '${report}' ${new URL("v1/reports", location.href)}`),
    h("p.muted", prose("For real servers, list them in a service file in the `--config` folder, or annotate a Kubernetes Service.")),
  );
}

function tiles({ services, workers }) {
  const worst = services[0].idle || !services[0].max_over_avg ? { idle: services.some(({ idle }) => idle) } : services[0];
  const total = (name) => (services.some((row) => name in row) ? format.sum(services.map((row) => row[name])) : undefined);
  const tally = (label, all, faults, calm) => {
    const shown = Object.entries(faults).filter(([, faulty]) => faulty);
    const badges = shown.map(([fault, faulty]) => [badge(`${format.fixed(faulty)} ${fault}`, "bad"), " "]);
    return tile(label, format.fixed(all), shown.length ? badges : calm);
  };
  const silent = format.sum(services.map((service) => service.states.silent));
  const refusing = format.sum(workers.map((worker) => worker.refusing));
  return h(
    services.some((service) => service.figures_as_of) ? "dl.tiles.old" : "dl.tiles",
    imbalanceTile("Worst max/avg", worst, worst.service && serviceLink(worst.service)),
    trafficTiles(total("rps"), total("eps")),
    tally("Services", services.length, { "in trouble": services.filter(inTrouble).length }, "none in trouble"),
    tally("Endpoints", format.sum(services.map(size)), { failing: total("failing"), silent }, "none silent"),
    tally("Workers", workers.length, { unreachable: workers.filter((worker) => !worker.reachable).length }, "none unreachable"),
    tally("xDS streams", format.sum(workers.map((worker) => worker.streams)), { refusing }, "none refusing"),
  );
}

/** All of the datacenter's, and the worst few of the services'. */
function allTroubles(status) {
  const ofServices = worstFirst(status.services.flatMap((service) => service.trouble_details));
  const more = ofServices.length - TROUBLES_SHOWN;
  const troubled = status.services.filter(inTrouble).length;
  return [
    troubleCards(worstFirst([...status.trouble_details, ...ofServices.slice(0, TROUBLES_SHOWN)]), true),
    more > 0 &&
      h(
        "p.note",
        more === 1 ? "1 more is on its service's page. " : `${format.fixed(more)} more are on their services' pages. `,
        troubled > 0 && h("a", { href: link("", { q: "trouble" }) }, "List the services in trouble"),
      ),
  ];
}
