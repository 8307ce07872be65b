// The sides of a service's split, and its overflow to other datacenters.

import { h } from "./dom.js";
import * as format from "./format.js";
import { badge, grid } from "./parts.js";

const TONES = { ok: "good", cut: "bad", too_small: "warn" };

export function splitCard({ split }) {
  if (!split) {
    return null;
  }
  const name = ({ value }) => (value ? `${split.label}=${value}` : "the rest");
  const row = (side) => [
    h("span.name", name(side)),
    badge(side.state.replace("_", " "), TONES[side.state] ?? "plain"),
    format.fixed(side.endpoints),
    format.percent(side.wanted_share),
    format.percent(side.share),
    format.percent(side.load),
    format.fixed(side.max_over_avg, 2),
    format.rate(side.rps),
    format.percent(side.error_rate, 2),
    format.rate(side.inflight),
  ];
  const comparison = (side) =>
    side.cpu_per_request
      ? h("p", cost(name(side), name(split.sides[0]), side.cpu_per_request))
      : side.not_compared && h("p.muted", `What ${name(side)} costs is not known yet: ${side.not_compared}.`);
  return h(
    "section.card.split",
    h("h2", "Split"),
    grid(["Side", "State", ">Endpoints", ">Wanted", ">Share", ">Load", ">max/avg", ">Requests/s", ">Errors", ">In flight"], split.sides.map(row)),
    split.sides.map(comparison),
  );
}

export function overflowCard({ overflow }) {
  if (!overflow) {
    return null;
  }
  const here = {
    ...overflow,
    datacenter: "(here)",
    share: 1 - overflow.share,
    limit: overflow.load === undefined && "no CPU, GPU or utilization is measured, so the shares stand",
  };
  const row = ({ datacenter, share, load, above, limit }) => [
    h("span.name", datacenter),
    format.percent(share),
    format.percent(load),
    format.percent(above),
    format.text(limit),
  ];
  return h("section.card.overflow", h("h2", "Overflow"), grid(["Datacenter", ">Share", ">Load", ">Mark", "Note"], [here, ...overflow.to].map(row)));
}

function cost(side, baseline, { ratio, low, high }) {
  const size = (factor) => format.percent(Math.abs(factor - 1), 0);
  const signed = (factor) => `${factor < 1 ? "-" : "+"}${size(factor)}`;
  const verdict = low <= 1 && high >= 1 ? "about as much CPU per request as" : `${size(ratio)} ${ratio > 1 ? "more" : "less"} CPU per request than`;
  return `${side} costs ${verdict} ${baseline} (95% interval: ${signed(low)} to ${signed(high)}).`;
}
