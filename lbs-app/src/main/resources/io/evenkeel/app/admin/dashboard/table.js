// A live table with search, sorting and pages. Only one page is ever in the document, however many rows there are.

import { h, show } from "./dom.js";
import { fixed } from "./format.js";
import { adjust, go, param } from "./place.js";

const PAGE_ROWS = 50;
const TEXT_ORDER = new Intl.Collator("en", { numeric: true });

/**
 * `columns` each have `id`, `title`, `value(row)`, and perhaps `cell(row)` and `number`.
 * `sort` is the id to sort by at first, after a "-" for descending. `key(row)` identifies a row.
 * `search(row)` gives the texts to search in; without it, the caller searches when `onSearch` is called.
 */
export function liveTable({ title, columns, sort, key, search, onSearch, hint, empty }) {
  let rows = [];
  let places = new Map();
  let placedBy;

  const box = h("input", { type: "search", placeholder: hint, "aria-label": hint, "aria-keyshortcuts": "/" });
  const heads = columns.map((column) =>
    h(column.number ? "th.number" : "th", { scope: "col" }, h("button", { type: "button" }, column.title)),
  );
  const body = h("tbody");
  const range = h("span.muted");
  const holding = h("span.held", { role: "status" });
  const previous = h("button", { type: "button" }, "Previous");
  const next = h("button", { type: "button" }, "Next");
  const element = h(
    "section.card",
    h("div.heading", h("h2", title), holding, box),
    h("div.rows.wide", h("table", { "aria-label": title }, h("thead", h("tr", heads)), body)),
    h("div.pager", range, previous, next),
  );

  box.addEventListener("input", () => {
    adjust({ q: box.value, page: "" });
    places = new Map();
    render();
    onSearch?.();
  });
  columns.forEach((column, i) =>
    heads[i].addEventListener("click", () => {
      const [first, second] = column.number ? [`-${column.id}`, column.id] : [column.id, `-${column.id}`];
      const wanted = order() === first ? second : first;
      steer({ sort: wanted === sort ? "" : wanted, page: "" });
    }),
  );
  previous.addEventListener("click", () => turn(previous, -1));
  next.addEventListener("click", () => turn(next, 1));
  body.addEventListener("pointerleave", release);
  body.addEventListener("focusout", release);

  function release() {
    if (holding.textContent) {
      requestAnimationFrame(render);
    }
  }

  function turn(button, step) {
    const wanted = page(matches()) + step;
    if (button.ariaDisabled !== "true") {
      steer({ page: wanted > 1 ? wanted : "" });
    }
  }

  function steer(changes) {
    go(changes);
    places = new Map();
    render();
  }

  function order() {
    return columns.some((column) => column.id === param("sort").replace(/^-/, "")) ? param("sort") : sort;
  }

  function page(found) {
    return Math.max(1, Math.min(parseInt(param("page")) || 1, Math.ceil(found.length / PAGE_ROWS)));
  }

  function matches() {
    const words = search ? param("q").toLowerCase().split(/\s+/).filter(Boolean) : [];
    return rows.filter((row) => words.every((word) => search(row).some((text) => text?.toLowerCase().includes(word))));
  }

  function sorted(found) {
    const sign = order().startsWith("-") ? -1 : 1;
    const { value } = columns.find((column) => column.id === order().replace(/^-/, ""));
    // Rows keep their places while someone is aiming at one, and the table says so once that is out of order.
    const held = placedBy === order() && body.matches(":hover, :has(:focus-visible)");
    placedBy = order();
    const place = (row) => (held && places.get(key(row))) || rows.length + 1;
    found.sort((a, b) => place(a) - place(b) || compare(value(a), value(b), sign));
    const unsorted = found.some((row, i) => i > 0 && compare(value(found[i - 1]), value(row), sign) > 0);
    show(holding, unsorted && "The order is held while you are on a row.");
    places = new Map(found.map((row, index) => [key(row), index + 1]));
    return found;
  }

  function render() {
    if (box.value !== param("q")) {
      box.value = param("q");
    }
    columns.forEach((column, i) => {
      heads[i].ariaSort = { [column.id]: "ascending", [`-${column.id}`]: "descending" }[order()] ?? null;
    });
    const found = sorted(matches());
    const from = (page(found) - 1) * PAGE_ROWS;
    const shown = found.slice(from, from + PAGE_ROWS);
    const cell = (column, row) =>
      h(column.number ? "td.number" : "td", { "data-label": column.title }, (column.cell ?? column.value)(row));
    show(
      body,
      shown.map((row) => h("tr", { "data-key": key(row) }, columns.map((column) => cell(column, row)))),
      !shown.length && h("tr", h("td.empty", { colspan: columns.length }, param("q") ? "Nothing matches." : empty)),
    );
    show(range, `${fixed(from + 1)}–${fixed(from + shown.length)} of ${fixed(found.length)}`);
    range.parentElement.hidden = found.length <= PAGE_ROWS;
    // A button that is really disabled would drop the keyboard's focus.
    previous.ariaDisabled = from === 0;
    next.ariaDisabled = from + PAGE_ROWS >= found.length;
  }

  return {
    element,
    update(latest) {
      rows = latest;
      render();
    },
  };
}

/** What is not known goes last in either direction. */
function compare(a, b, sign) {
  if (a == null || b == null) {
    return (a == null) - (b == null);
  }
  return sign * (typeof a === "number" ? a - b : TEXT_ORDER.compare(a, b));
}
