// Shows the page that the URL names, and keeps it fresh. A page is {title, element, load(), render(data), close?()}.

import { signIn } from "./api.js";
import { clientsPage } from "./clients.js";
import { show } from "./dom.js";
import { clock, sentence } from "./format.js";
import { path } from "./place.js";
import { servicePage } from "./service.js";
import { servicesPage } from "./services.js";
import { workersPage } from "./workers.js";

const PERIOD_MS = 2000;
/** A slow answer is a large one or a busy server. Either way, asking takes at most a tenth of the time. */
const REST_FACTOR = 9;
const LONGEST_REST_MS = 15_000;
const THEME = "evenkeel.theme";

const main = document.querySelector("main");
const [problem, login, token, updated, pause, theme] = ["problem", "login", "token", "updated", "pause", "theme"].map(
  (id) => document.getElementById(id),
);

let page, pagePath, shownAt, timer;
let turn = 0;

function open() {
  if (path() !== pagePath) {
    const arriving = page === undefined;
    page?.close?.();
    pagePath = path();
    const [section, service] = pagePath.split("/");
    const pages = { workers: workersPage, clients: clientsPage, services: service && servicePage };
    const known = Object.hasOwn(pages, section) && pages[section];
    page = (known || servicesPage)({ service, refresh });
    document.title = `${page.title} · Evenkeel`;
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.dataset.page === (known ? section : "services") ? "page" : null;
    }
    shownAt = undefined;
    page.element.hidden = true;
    main.replaceChildren(page.element);
    if (!arriving) {
      main.focus();
      scrollTo(0, 0);
    }
  }
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const started = performance.now();
  try {
    const data = await page.load();
    if (mine !== turn) {
      return;
    }
    page.element.hidden = false;
    page.render(data);
    shownAt = Date.now();
    report(null);
  } catch (error) {
    if (mine !== turn) {
      return;
    }
    report(error);
  }
  if (pause.ariaPressed !== "true" && !document.hidden && login.hidden) {
    const rest = Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - started));
    timer = setTimeout(refresh, Math.max(PERIOD_MS, rest));
  }
}

/** Old figures stay in sight when new ones cannot be had, but never pass for new. */
function report(error) {
  const refused = error?.status === 401 || error?.status === 403;
  const since = shownAt ? ` What is below is as of ${clock(shownAt)}.` : "";
  show(problem, error && sentence(error.message) + since);
  show(updated, shownAt && `Updated ${clock(shownAt)}`);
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
  pause.ariaPressed = pause.ariaPressed !== "true";
  if (pause.ariaPressed === "true") {
    clearTimeout(timer);
  } else {
    refresh();
  }
});

login.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(token.value);
  token.value = "";
  refresh();
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && pause.ariaPressed !== "true") {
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
