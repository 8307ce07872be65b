// Figures as people read them. One that is not known is a dash.

const NONE = "–";
const FRACTIONS = new Set(["cpu", "gpu", "utilization"]);

export const METRIC_NAMES = {
  cpu: "CPU",
  gpu: "GPU",
  utilization: "Utilization",
  inflight: "Requests in flight",
  rps: "Requests/s",
  eps: "Errors/s",
};

let shownAt = Date.now();

/** Ages count up to when the figures were read, so that a paused page stands still. */
export function setNow(millis) {
  shownAt = millis;
}

export const now = () => shownAt;

export function fixed(value, decimals = 0) {
  return value?.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals }) ?? NONE;
}

export function percent(fraction, decimals = 1) {
  return fraction == null ? NONE : `${fraction >= 1000 ? compact(100 * fraction) : fixed(100 * fraction, decimals)}%`;
}

/** The controller works in logarithms, and people think in percentages. */
export function change(logarithm) {
  return `${logarithm < 0 ? "−" : "+"}${percent(Math.abs(Math.expm1(logarithm)), 2)}`;
}

export function load(metric, value) {
  return FRACTIONS.has(metric) ? percent(value) : rate(value);
}

export function rate(value) {
  return value >= 1e7 ? compact(value) : fixed(value, value >= 1000 ? 0 : 1);
}

export function compact(value) {
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

/** For an axis, with no more digits than the value has. */
export function tick(metric, value) {
  return FRACTIONS.has(metric) ? `${+(100 * value).toFixed(2)}%` : compact(value);
}

export function age(seconds) {
  if (seconds == null) {
    return NONE;
  }
  return seconds < 120 ? `${fixed(seconds)} s` : seconds < 7200 ? `${fixed(seconds / 60)} min` : `${fixed(seconds / 3600)} h`;
}

export function clock(millis) {
  return new Date(millis).toLocaleTimeString("en-GB");
}

/** With its date, unless that is today. */
export function moment(time) {
  const day = (millis) => new Date(millis).toLocaleDateString("en-GB", { dateStyle: "medium" });
  return day(time) === day(shownAt) ? clock(time) : `${day(time)}, ${clock(time)}`;
}

export function since(millis) {
  return `since ${moment(millis)} (${age(Math.max(0, shownAt - millis) / 1000)})`;
}

export function count(number, noun) {
  return `${fixed(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function text(value) {
  return value || NONE;
}

export function strategy(blend) {
  const parts = Object.entries(blend);
  return parts.length === 1 ? parts[0][0] : parts.map(([name, share]) => `${fixed(share)}% ${name}`).join(", ");
}

export function sentence(words) {
  return `${words[0].toUpperCase()}${words.slice(1)}${words.endsWith(".") ? "" : "."}`;
}

/** How to colour a load over the average. */
export function tone(ratio) {
  return ratio == null ? "plain" : ratio > 1.25 ? "bad" : ratio > 1.1 ? "warn" : "good";
}

export function sum(values) {
  return values.reduce((total, value) => total + (value ?? 0), 0);
}
