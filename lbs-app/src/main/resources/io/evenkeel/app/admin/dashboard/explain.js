// Why one endpoint has its weight: a dialog that is open while the URL names an endpoint.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { grid, troubles } from "./parts.js";
import { adjust, param } from "./place.js";

export function explainDialog(service) {
  const title = h("h2", { id: "why" });
  const content = h("div");
  const close = h("button", { type: "button" }, "Close");
  const element = h("dialog", { "aria-labelledby": "why", closedby: "any" }, h("div.heading", title, close), content);
  close.addEventListener("click", () => element.close());
  element.addEventListener("close", () => adjust({ endpoint: "" }));
  return {
    element,
    /** An endpoint that is gone must not take the rest of the page with it. */
    async load() {
      const address = param("endpoint");
      const path = `v1/status/${service}/${encodeURIComponent(address)}`;
      return address && get(path).catch((error) => ({ address, error: error.message }));
    },
    render(why) {
      if (!why || !param("endpoint")) {
        element.close();
        return;
      }
      show(title, why.address, why.hostname ? h("span.muted", ` ${why.hostname}`) : null);
      show(content, why.error ? troubles([format.sentence(why.error)]) : [verdict(why), reports(why), step(why.step)]);
      if (!element.open) {
        element.showModal();
      }
    },
  };
}

function verdict(why) {
  const proposals = Object.entries(why.proposals).map(([name, weight]) => `${name} ${format.fixed(weight)}`);
  return [
    h("p", `It is ${why.state}, with weight `, h("b", format.fixed(why.weight)), ". The mean is 10,000."),
    why.suspect ? troubles([`It is suspect: ${why.suspect}.`]) : null,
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
