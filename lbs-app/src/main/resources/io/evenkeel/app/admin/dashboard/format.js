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

export function fixed(value, decimals = 0) {
  return value?.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals }) ?? NONE;
}

export function percent(fraction, decimals = 1) {
  return fraction == null ? NONE : `${fixed(100 * fraction, decimals)}%`;
}

/** The controller works in logarithms, and people think in percentages. */
export function change(logarithm) {
  return `${logarithm < 0 ? "−" : "+"}${percent(Math.abs(Math.expm1(logarithm)), 2)}`;
}

export function load(metric, value) {
  return FRACTIONS.has(metric) ? percent(value) : fixed(value, 1);
}

/** For an axis, with no more digits than the value has. */
export function tick(metric, value) {
  return FRACTIONS.has(metric) ? `${+(100 * value).toFixed(2)}%` : `${+value.toFixed(2)}`;
}

export function age(seconds) {
  if (seconds == null) {
    return NONE;
  }
  return seconds < 120 ? `${fixed(seconds)} s` : `${fixed(seconds / 60)} min`;
}

export function clock(millis) {
  return new Date(millis).toLocaleTimeString("en-GB");
}

export function moment(millis) {
  return `${new Date(millis).toLocaleDateString("en-GB", { dateStyle: "medium" })}, ${clock(millis)}`;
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
