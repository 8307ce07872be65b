// The HTTP API. Paths are relative, so the page also works under a reverse proxy's prefix.

const TOKEN = "evenkeel.token";
const TIMEOUT_MS = 30_000;
const PROBE_TIMEOUT_MS = 2000;

/** `status` is 0 if nothing answered. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function signIn(token) {
  sessionStorage.setItem(TOKEN, token.trim());
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/** A server that runs answers this at once, however slow its other answers are. */
export function hangs() {
  return fetch("healthz", { cache: "no-store", signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }).then(
    () => false,
    (error) => error.name === "TimeoutError",
  );
}

export const HANGING = new ApiError(0, "the server does not answer, even at /healthz: it is frozen or cut off, so open another worker or proxy");

export async function get(path) {
  const token = sessionStorage.getItem(TOKEN);
  let response, text;
  try {
    response = await fetch(path, {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    text = await response.text();
  } catch (error) {
    throw new ApiError(
      0,
      error.name === "TimeoutError"
        ? "the server did not answer in time"
        : "nothing answers at this address: the server has stopped, or cannot be reached",
    );
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  if (response.ok && isJson) {
    return JSON.parse(text);
  }
  throw new ApiError(response.status, (isJson && JSON.parse(text).error) || `the server answered ${response.status}`);
}

export async function overview() {
  try {
    return await get("v1/status");
  } catch (error) {
    throw error.status === 404
      ? new ApiError(404, "an aggregator does not follow the routing tables; open a worker's or a proxy's address")
      : error;
  }
}
