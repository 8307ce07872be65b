// The xDS streams of every worker. There may be 100,000, so the workers do the searching.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import { count, fixed, text } from "./format.js";
import { badge, serviceLink, warnings } from "./parts.js";
import { param } from "./place.js";
import { liveTable } from "./table.js";

const LIMIT = 500;
const NAMES_SHOWN = 3;
const STATES = [
  ["refusing", "bad", (holding) => holding.refusal != null],
  ["pending", "warn", (holding) => holding.pending],
  ["synced", "good", () => true],
];

/** A stream without ADS has one type, which may be another. */
const chief = (client) => client.holdings.find(({ type }) => type === "ASSIGNMENT") ?? client.holdings[0] ?? {};
const state = (client) => STATES.find(([, , applies]) => client.holdings.some(applies)) ?? STATES.at(-1);
const words = (id, title) => ({ id, title, value: (row) => row[id], cell: (row) => text(row[id]) });

const COLUMNS = [
  words("node", "Node"),
  words("zone", "Zone"),
  words("agent", "Agent"),
  words("peer", "Peer"),
  words("worker", "Worker"),
  { id: "services", title: "Services", value: (row) => chief(row).name_count, cell: (row) => services(chief(row)) },
  { id: "version", title: "Version", value: (row) => chief(row).version, cell: (row) => text(chief(row).version) },
  { id: "state", title: "State", value: (row) => STATES.indexOf(state(row)), cell: describeState },
];

function services({ wildcard, names = [], name_count: total }) {
  const more = total > names.length && ` and ${fixed(total - names.length)} more`;
  return wildcard ? "all" : [names.join(", "), more];
}

function describeState(client) {
  const refused = client.holdings.filter(({ refusal }) => refusal != null);
  return [
    badge(...state(client)),
    refused.map(({ type, refusal }) => h("p.reason", `Refused its ${type.toLowerCase()}s: ${refusal}`)),
  ];
}

export function clientsPage({ refresh }) {
  const top = h("div");
  const table = liveTable({
    title: "xDS streams",
    columns: COLUMNS,
    sort: "state",
    key: (row) => `${row.node} ${row.peer} ${chief(row).type}`,
    onSearch: refresh,
    hint: "Search by node id",
    empty: "No client is connected.",
  });
  return {
    title: "Clients",
    element: h("div", top, table.element),
    async load(held) {
      const query = new URLSearchParams({ all: true, limit: LIMIT, names: NAMES_SHOWN, node: param("q") });
      if (param("service")) {
        query.set("service", param("service"));
      }
      return held?.query === `${query}` ? held : { ...(await get(`v1/clients?${query}`)), query: `${query}` };
    },
    render({ total, clients, unreachable }) {
      show(
        top,
        h("h1", param("service") ? ["Clients of ", serviceLink(param("service"))] : "Clients"),
        warnings(unreachable.map((worker) => `Worker ${worker} does not answer, so its clients are missing.`)),
        total > clients.length &&
          h("p.note", `These are ${clients.length} of ${count(total, "stream")}, refusing ones first. Search for others.`),
      );
      table.update(clients);
    },
  };
}
