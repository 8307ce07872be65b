// Shows the page that the URL names, and keeps it fresh. A page is {title, element, load(held), render(data),
// span?(), close?()}. While the page is paused, `held` is what it last loaded, and it asks only for what that lacks.

import { HANGING, hangs, signIn } from "./api.js";
import { clientsPage } from "./clients.js";
import { show } from "./dom.js";
import { clock, sentence, setNow } from "./format.js";
import { adjust, path } from "./place.js";
import { fixedSpan } from "./range.js";
import { servicePage } from "./service.js";
import { servicesPage } from "./services.js";
import { workersPage } from "./workers.js";

const PERIOD_MS = 2000;
/** A slow answer is a large one or a busy server. Either way, asking takes at most a tenth of the time. */
const REST_FACTOR = 9;
const LONGEST_REST_MS = 15_000;
/** How long an answer may take before the server is probed. */
const PROBE_AFTER_MS = 1000;
const COPIED_MS = 1500;
const THEME = "evenkeel.theme";

const main = document.querySelector("main");
const copied = document.getElementById("copied");
const [problem, login, token, updated, pause, theme] = ["problem", "login", "token", "updated", "pause", "theme"].map(
  (id) => document.getElementById(id),
);

let page, pagePath, shown, shownAt, timer;
let turn = 0;
/** Whether it was Pause that fixed the charts' times in the URL. */
let fixedByPause = false;

const isPaused = () => pause.ariaPressed === "true";

function open() {
  if (path() !== pagePath) {
    const arriving = page === undefined;
    page?.close?.();
    pagePath = path();
    const [section, service] = pagePath.split("/");
    const pages = { workers: workersPage, clients: clientsPage, services: service && servicePage };
    const known = Object.hasOwn(pages, section) && pages[section];
    page = (known || servicesPage)({ service, refresh, redraw });
    document.title = `${page.title} · Evenkeel`;
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.dataset.page === (known ? section : "services") ? "page" : null;
    }
    shown = shownAt = undefined;
    fixedByPause = false;
    page.element.hidden = true;
    main.replaceChildren(page.element);
    if (!arriving) {
      main.focus();
      scrollTo(0, 0);
    }
  }
  redraw();
  refresh();
}

function redraw() {
  if (shown) {
    page.render(shown);
  }
}

/** Says so within seconds if the server hangs, and goes on waiting for one that is only slow. */
async function probe(isWaiting) {
  while (isWaiting()) {
    await new Promise((resume) => setTimeout(resume, PROBE_AFTER_MS));
    if (isWaiting() && (await hangs()) && isWaiting()) {
      report(HANGING);
    }
  }
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const started = performance.now();
  const held = isPaused() ? shown : undefined;
  let waiting = true;
  probe(() => waiting && mine === turn);
  try {
    const data = await Promise.resolve(page.load(held)).finally(() => (waiting = false));
    if (mine !== turn) {
      return;
    }
    page.element.hidden = false;
    shown = data;
    shownAt = held ? shownAt : Date.now();
    setNow(shownAt);
    redraw();
    if (!held) {
      report(null);
    }
  } catch (error) {
    if (mine !== turn) {
      return;
    }
    report(error);
  }
  if (!isPaused() && !document.hidden && login.hidden) {
    const rest = Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - started));
    timer = setTimeout(refresh, Math.max(PERIOD_MS, rest));
  }
}

/** Old figures stay in sight when new ones cannot be had, but never pass for new. */
function report(error) {
  const refused = error?.status === 401 || error?.status === 403;
  const since = shownAt ? ` What is below is as of ${clock(shownAt)}.` : "";
  show(problem, error && sentence(error.message) + since);
  showUpdated();
  problem.hidden = !error;
  login.hidden = !refused;
  main.classList.toggle("stale", Boolean(error));
  if (refused) {
    token.focus();
  }
  if (error && error.status === undefined) {
    reportError(error);
  }
}

function showUpdated() {
  show(updated, shownAt && `${isPaused() ? "Paused at" : "Updated"} ${clock(shownAt)}`);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const scheme = localStorage.getItem(THEME) ?? (prefersDark.matches ? "dark" : "light");
  document.documentElement.style.colorScheme = scheme;
  theme.ariaPressed = scheme === "dark";
  dispatchEvent(new Event("theme"));
}

theme.addEventListener("click", () => {
  const dark = theme.ariaPressed !== "true";
  // Choosing what the system has goes back to following it.
  if (dark === prefersDark.matches) {
    localStorage.removeItem(THEME);
  } else {
    localStorage.setItem(THEME, dark ? "dark" : "light");
  }
  applyTheme();
});
prefersDark.addEventListener("change", applyTheme);

pause.addEventListener("click", () => {
  pause.ariaPressed = !isPaused();
  if (isPaused() && shown && page.span && !fixedSpan()) {
    adjust(page.span());
    fixedByPause = true;
  } else if (fixedByPause) {
    adjust({ from: "", to: "" });
    fixedByPause = false;
  }
  showUpdated();
  refresh();
});

document.addEventListener("click", async ({ target }) => {
  if (target.dataset?.copy) {
    // Browsers give the clipboard only to pages on HTTPS or on loopback. Elsewhere, the command is left selected.
    if (target.previousSibling?.tagName === "PRE") {
      getSelection().selectAllChildren(target.previousSibling);
    }
    if (await navigator.clipboard?.writeText(target.dataset.copy).then(() => true, () => false)) {
      copied.hidden = false;
      setTimeout(() => (copied.hidden = true), COPIED_MS);
    }
  }
});

login.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(token.value);
  token.value = "";
  refresh();
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !isPaused()) {
    refresh();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    main.querySelector("input[type=search]")?.focus();
  }
});

addEventListener("hashchange", open);
applyTheme();
open();
