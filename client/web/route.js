// The part of the address after "#", which names the view and what it shows: #tasks?state=failed.
// A view keeps its filters there, so that Back, a reload and a bookmark all find them again.

/** @typedef {Record<string, string | number>} Parameters */

export function currentRoute() {
  const [view, query = ""] = location.hash.slice(1).split("?");
  return { view, parameters: new URLSearchParams(query) };
}

/**
 * The address of a view. Parameters that are empty or zero are left out.
 * @param {string} view
 * @param {Parameters} parameters
 */
export function linkTo(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

/**
 * Changes parameters of the present view, without adding to the browser's history.
 * @param {Parameters} changes
 */
export function changeParameters(changes) {
  const { view, parameters } = currentRoute();
  history.replaceState(null, "", linkTo(view, { ...Object.fromEntries(parameters), ...changes }));
  dispatchEvent(new Event("hashchange"));
}

// The host that the page shows is before the "#", as in /?host=node1#tasks. So every link within
// the page keeps to it, and choosing another loads the page anew, with nothing left of the last.
// It is empty for the host that serves the page.
export const chosenHost = new URLSearchParams(location.search).get("host") ?? "";

/**
 * @param {string} host
 * @param {string} view
 */
export const linkToHost = (host, view) =>
  `/${host ? `?${new URLSearchParams({ host })}` : ""}${linkTo(view)}`;
