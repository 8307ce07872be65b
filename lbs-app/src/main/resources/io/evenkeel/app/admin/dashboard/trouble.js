// What is wrong and what has happened. The words are the server's, so `evenkeel status` gives the same.

import { h } from "./dom.js";
import { fixed, moment, since } from "./format.js";
import { badge, prose, serviceLink } from "./parts.js";
import { here, link, param } from "./place.js";

const SEVERITIES = ["critical", "warning", "notice"];
const TONES = { critical: "bad", warning: "warn", notice: "accent" };
const EVENTS_SHOWN = 8;

export const isTrouble = ({ severity }) => severity !== "notice";

export function worstFirst(troubles) {
  return troubles.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

export function troubleBadge({ kind, severity }) {
  return badge(kind.replaceAll("_", " "), TONES[severity]);
}

/** `named` says whose each is. */
export function troubleCards(troubles, named = false) {
  return troubles.map((trouble) => {
    const unnamed = trouble.total_affected - trouble.affected.length;
    const fact = (name, text) => text && h("div", h("dt", name), h("dd", prose(text)));
    return h(
      `article.trouble.${trouble.severity}`,
      { "data-key": [trouble.kind, trouble.service, trouble.subject].join(" ") },
      h(
        "div.heading",
        h("p.cause", troubleBadge(trouble), " ", named && trouble.service && [serviceLink(trouble.service), ": "], prose(trouble.cause)),
        trouble.since && h("span.muted", since(trouble.since)),
      ),
      trouble.affected.length > 0 &&
        h(
          trouble.affected.some(({ detail }) => detail) ? "ul" : "ul.names",
          trouble.affected.map(({ name, detail }) => h("li", affected(trouble, name), detail && `: ${detail}`)),
          unnamed > 0 && h("li.muted", `and ${fixed(unnamed)} more`),
        ),
      h("dl", fact("Meanwhile", trouble.meanwhile), fact("Next step", trouble.next_step)),
    );
  });
}

function affected({ kind, service }, name) {
  if (service && kind === "clients_refuse") {
    return h("a", { href: link("clients", { service, q: name }) }, name);
  }
  const isEndpoint = service && /^[\d.[\]a-f:]+:\d+$/.test(name);
  return isEndpoint ? h("a", { href: link(`services/${service}`, { endpoint: name }) }, name) : name;
}

/** The newest first. `named` says whose each is. */
export function eventCard(events, named = false) {
  const all = param("events") === "all";
  const shown = events.toReversed().slice(0, all ? Infinity : EVENTS_SHOWN);
  const entry = (event) =>
    h(
      "li",
      { "data-key": event.time },
      h("time.muted", moment(event.time)),
      h("span", named && event.service && [serviceLink(event.service), ": "], prose(event.text)),
    );
  return h(
    "section.card.events",
    h(
      "div.heading",
      h("h2", "Events"),
      events.length > EVENTS_SHOWN &&
        h("a", { href: here({ events: all ? "" : "all" }) }, all ? "Only the latest" : "Show them all"),
    ),
    shown.length ? h("ol", shown.map(entry)) : h("p.muted", "None so far."),
  );
}
