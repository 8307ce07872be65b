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
  const search = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${to}${search && `?${search}`}`;
}

/** Changes parameters without a step in the browser's history. */
export function adjust(changes) {
  history.replaceState(null, "", here(changes));
}
