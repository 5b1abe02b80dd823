// Keeps the page's state in the URL fragment. MapLibre keeps its own parameter, "map", there too.

const parseFragment = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export const getUrlState = (name) => parseFragment().get(name);

/** Sets each parameter in `values`, and deletes those whose value is falsy. @param {Record<string, any>} values */
export function setUrlState(values) {
  const parameters = parseFragment();
  for (const [name, value] of Object.entries(values)) {
    if (value) parameters.set(name, value);
    else parameters.delete(name);
  }
  history.replaceState(null, "", `#${parameters.toString().replaceAll("%2F", "/")}`);
}

/** Call this before changing the state, so that Back returns to the current one. */
export const addHistoryEntry = () => history.pushState(null, "", location.href);
