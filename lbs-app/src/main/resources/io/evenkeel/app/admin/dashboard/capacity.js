// What a service's fleet can hold, and how many endpoints it needs: the figures of `evenkeel capacity`.

import { get } from "./api.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { bar, grid, prose } from "./parts.js";

const LOSSES = { zone: "a zone", endpoint: "an endpoint" };
const SHARDS_SHOWN = 10;

/** If it cannot be had, the rest of the page still shows. */
export function loadCapacity(service) {
  return get(`v1/capacity/${service}`).catch((error) => ({ reason: error.message }));
}

export function capacityCard(capacity) {
  const known = capacity.endpoints_needed != null;
  return h(
    "section.card.capacity",
    h("h2", "Capacity"),
    h("div.pair", h("div", known && advice(capacity), caveats(capacity)), (known || capacity.demand_rps != null) && demand(capacity)),
    capacity.shards && shards(capacity.shards),
  );
}

function advice(capacity) {
  const { endpoints_spare: spare, round_robin_safe_target: roundRobin, upkeep } = capacity;
  const loss = LOSSES[capacity.survive];
  const short = spare < 0 ? `add ${format.fixed(-spare)}` : "move endpoints to the shards that are short";
  return [
    capacity.survives_peak
      ? h("p.verdict.good", spare ? `It can spare ${format.count(spare, "endpoint")}.` : "It has no endpoint to spare.")
      : h("p.verdict.warn", `It would not survive its peak: ${short}.`),
    h(
      "p",
      `It needs ${format.count(capacity.endpoints_needed, "endpoint")} to keep the busiest at ${format.percent(capacity.target)} at its peak`,
      loss ? `, after the loss of ${loss}.` : ".",
    ),
    h(
      "p",
      "An autoscaler's target for the mean load is safe up to ",
      h("b", format.percent(capacity.safe_target)),
      roundRobin == null ? "." : `. Under round robin it was ${format.percent(roundRobin)}.`,
    ),
    h(
      "p.muted",
      `This allows for a max/avg of ${format.fixed(capacity.imbalance, 2)}`,
      upkeep == null ? "." : `, and an upkeep of ${format.percent(upkeep)}.`,
    ),
  ];
}

function caveats({ endpoints_unavailable: unavailable, limit, requests_from: counter, reason }) {
  return [
    unavailable > 0 && `Sick or silent, and counted as holding nothing: ${format.count(unavailable, "endpoint")}.`,
    limit &&
      `A squeeze found the limit of ${limit.address} at ${limit.rps ? `${format.rate(limit.rps)} requests a second` : format.percent(limit.load)}, ${span(limit.age_seconds)} ago.`,
    counter === "clients" && "Requests are counted by clients, so those of clients that send no load reports are missing.",
    reason && format.sentence(`not known: ${reason}`),
  ].map((text) => text && h("p.muted", prose(text)));
}

function demand(capacity) {
  const { peak_rps: peak, capacity_rps: most, peak_window_seconds: watched } = capacity;
  const scale = Math.max(peak, most);
  const row = (name, rps, tone, endpoints, word = "needed") => [
    name,
    rps == null ? format.text() : bar(format.rate(rps), rps / scale, tone),
    endpoints == null ? format.text() : `${format.fixed(endpoints)} ${word}`,
  ];
  const loss = LOSSES[capacity.survive];
  return grid(
    ["Traffic", ">Requests/s", ">Endpoints"],
    [
      row("Demand now", capacity.demand_rps, "accent", capacity.endpoints_needed_now),
      row(watched ? `Peak of the last ${span(watched)}` : "Peak", peak, capacity.survives_peak === false ? "warn" : "accent", capacity.endpoints_needed),
      row("Capacity", most, "plain", capacity.endpoints, "in rotation"),
      loss && row(`Capacity without ${loss}`, capacity.surviving_rps, "plain"),
    ].filter(Boolean),
  );
}

function span(seconds) {
  return seconds < 2 * 86_400 ? format.age(seconds) : format.count(Math.floor(seconds / 86_400), "day");
}

/** Those with the least to spare. */
function shards(all) {
  const spare = (shard) => shard.endpoints_spare ?? Number.MAX_SAFE_INTEGER;
  const row = (shard) => [
    shard.shard || h("span.muted", "in no shard"),
    format.fixed(shard.endpoints),
    h(shard.survives_peak === false ? "span.warn" : "span", format.fixed(shard.endpoints_needed)),
    format.rate(shard.peak_rps),
    format.rate(shard.capacity_rps),
  ];
  const shown = all.toSorted((a, b) => spare(a) - spare(b)).slice(0, SHARDS_SHOWN);
  return [
    grid(["Shard", ">Endpoints", ">Needed", ">Peak", ">Capacity"], shown.map(row)),
    all.length > shown.length && h("p.muted", prose(`\`evenkeel capacity\` lists all ${format.fixed(all.length)} shards.`)),
  ];
}
