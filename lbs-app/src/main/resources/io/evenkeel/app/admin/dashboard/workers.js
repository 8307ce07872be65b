// The datacenter's workers, and what each owns and serves.

import { overview } from "./api.js";
import { h, show } from "./dom.js";
import { count, fixed } from "./format.js";
import { badge } from "./parts.js";
import { link } from "./place.js";
import { liveTable } from "./table.js";
import { eventCard, troubleCards } from "./trouble.js";

const COLUMNS = [
  { id: "name", title: "Worker", value: (row) => row.name },
  { id: "address", title: "Address", value: (row) => row.address },
  {
    id: "state",
    title: "State",
    value: (row) => `${row.reachable}`,
    cell: (row) => (row.reachable ? badge("answering", "good") : badge("unreachable", "bad")),
  },
  {
    id: "services",
    title: "Owns",
    number: true,
    value: (row) => row.services,
    cell: (row) => h("a", { href: link("", { owner: row.name }) }, count(row.services, "service")),
  },
  { id: "streams", title: "xDS streams", number: true, value: (row) => row.streams, cell: (row) => fixed(row.streams) },
  {
    id: "refusing",
    title: "Refusing",
    number: true,
    value: (row) => row.refusing,
    cell: ({ refusing }) => (refusing ? h("a", { href: link("clients") }, fixed(refusing)) : fixed(refusing)),
  },
];

export function workersPage() {
  const top = h("div");
  const bottom = h("div");
  const table = liveTable({
    title: "Workers",
    columns: COLUMNS,
    sort: "name",
    key: (row) => `${row.name} ${row.address}`,
    search: (row) => [row.name, row.address],
    hint: "Search by name or address",
    empty: "No worker is registered.",
  });
  return {
    title: "Workers",
    element: h("div", top, table.element, bottom),
    load: (held) => held ?? overview(),
    render(status) {
      show(top, h("h1", `Workers of datacenter ${status.datacenter}`), h("div", troubleCards(status.trouble_details)));
      table.update(status.workers);
      show(bottom, eventCard(status.events.filter(({ service }) => !service)));
    },
  };
}
