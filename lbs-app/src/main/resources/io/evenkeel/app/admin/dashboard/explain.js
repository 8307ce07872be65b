// Why one endpoint has its weight: a dialog that is open while the URL names an endpoint.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import { stateOf } from "./endpoints.js";
import * as format from "./format.js";
import { grid, warnings } from "./parts.js";
import { go, param } from "./place.js";
import { troubleCards } from "./trouble.js";

export function explainDialog(service) {
  const title = h("h2", { id: "why" });
  const content = h("div");
  const close = h("button", { type: "button" }, "Close");
  const element = h("dialog", { "aria-labelledby": "why", closedby: "any" }, h("div.heading", title, close), content);
  close.addEventListener("click", () => element.close());
  element.addEventListener("close", () => !element.open && param("endpoint") && go({ endpoint: "" }));
  return {
    element,
    /** An endpoint that is gone must not take the rest of the page with it. */
    async load(held) {
      const address = param("endpoint");
      if (held?.address === address) {
        return held;
      }
      const path = `v1/status/${service}/${encodeURIComponent(address)}`;
      return address && get(path).catch((error) => ({ address, error: error.message }));
    },
    render(why, status) {
      if (!param("endpoint")) {
        element.close();
      }
      if (!why || !param("endpoint")) {
        return;
      }
      const row = status.endpoints.find(({ address }) => address === why.address) ?? {};
      show(title, why.address, why.hostname ? h("span.muted", ` ${why.hostname}`) : null);
      show(content, why.error ? warnings([format.sentence(why.error)]) : account(why, row));
      if (!element.open) {
        element.showModal();
      }
    },
  };
}

function account(why, row) {
  // The controller's terms are no help with a server that is sick.
  const sick = why.error_rate !== undefined || why.suspect || row.stalling || why.state === "silent";
  const labels = Object.entries(row.labels ?? {}).map(([name, value]) => `${name}=${value}`);
  return [
    verdict(why, row),
    troubleCards(why.trouble_details),
    labels.length > 0 && h("p.muted", `Labels: ${labels.join(", ")}`),
    reports(why),
    !sick && step(why.step),
  ];
}

function verdict(why, row) {
  const proposals = Object.entries(why.proposals).map(([name, weight]) => `${name} ${format.fixed(weight)}`);
  return [
    h("p", `It is ${stateOf({ ...row, ...why })}, with weight `, h("b", format.fixed(why.weight)), ". The mean is 10,000."),
    why.error_rate !== undefined && h("p.bad", `${format.percent(why.error_rate)} of its requests fail.`),
    why.suspect && h("p.bad", `It is suspect: ${why.suspect}.`),
    row.hot_since && h("p", `It has been hot ${format.since(row.hot_since)}.`),
    h("p.note", why.rule),
    proposals.length > 1 && h("p", `Each strategy alone would give: ${proposals.join(", ")}.`),
  ];
}

function reports(why) {
  if (why.report_age_seconds === undefined) {
    return h("p.muted", "It has reported no load to this owner.");
  }
  const rows = Object.entries(format.METRIC_NAMES)
    .filter(([metric]) => metric in why.latest || metric in why.measured)
    .map(([metric, name]) => [
      name,
      ...[why.latest, why.measured, why.typical].map((figures) => format.load(metric, figures[metric])),
    ]);
  return [
    h("h3", `Its reports, the latest ${format.age(why.report_age_seconds)} ago`),
    grid(["Figure", ">Latest", ">Last round", ">Fleet median"], rows),
  ];
}

function step(last) {
  return (
    last && [
      h("h3", "Its controller's last step"),
      grid(
        ["Term", ">Value", "Meaning"],
        [
          ["Error", format.change(last.error), "its load against the set point"],
          ["Noise", format.percent(last.noise), "how much its error varies by chance"],
          ["Gain", format.fixed(last.gain, 3), "the part of the error that one round corrects"],
          ["Proportional", format.change(last.proportional), "from the change in the error"],
          ["Integral", format.change(last.integral), "from the error itself"],
          ["Derivative", format.change(last.derivative), "from the change in the error's trend"],
          [h("b", "Change"), h("b", format.change(last.change)), "of its weight: the three terms, within the bounds"],
        ],
      ),
    ]
  );
}
