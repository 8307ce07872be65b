// Where the reader is. All of it is in the URL's fragment, so any view can be shared: #/PATH?NAME=VALUE.

export function path() {
  return location.hash.split("?")[0].replace(/^#?\/?/, "");
}

function query() {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
}

export function param(name) {
  return query().get(name) ?? "";
}

/** This place with other parameters. An empty one is left out. */
export function here(changes) {
  return link(path(), { ...Object.fromEntries(query()), ...changes });
}

export function link(to, params = {}) {
  const search = new URLSearchParams(Object.entries(params).filter(([, value]) => value).sort()).toString();
  return `#/${to}${search && `?${search}`}`;
}

/** Changes parameters, as a step that Back undoes. */
export function go(changes) {
  location.hash = here(changes);
}

/** Changes them with no step, as for each letter of a search. Two steps in a row never show the same view. */
export function adjust(changes) {
  if (here(changes) === history.state?.previous) {
    history.pushState({ previous: location.hash }, "", here(changes));
  } else {
    history.replaceState(history.state, "", here(changes));
  }
}

// One view has one address, so that a link to where the reader already is adds no step.
history.replaceState(history.state, "", here({}));
addEventListener("hashchange", ({ oldURL }) =>
  history.replaceState(history.state ?? { previous: new URL(oldURL).hash }, "", here({})),
);
