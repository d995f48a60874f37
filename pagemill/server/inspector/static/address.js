// The address holds what is open, searched, filtered and ordered, so that Back, reload and a link work.

import { store } from "./view.js";

export const FILTERS = ["where", "any", "path", "format"]; // each may be repeated

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  const lists = FILTERS.map((name) => [name, given.getAll(name).filter(Boolean)]);
  return Object.fromEntries([...given, ...lists]);
}

const shown = store(read());
const show = () => shown.set(read());
addEventListener("hashchange", show);

// `get` reads the address bar itself, since a key may come between a link's click and `hashchange`.
export const address = { get: read, use: shown.use };

// A link to the place that is open changes no address, and must still lead back there.
export const linksFollowed = store(0);
addEventListener("click", ({ target }) => target.closest?.("a[href^='#']") && linksFollowed.set(linksFollowed.get() + 1));

export const filtersOf = (place) => Object.fromEntries(FILTERS.map((name) => [name, place[name]]));

export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, all]) => [all].flat().map((value) => [name, value]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
}

export const linkTo = (change) => `#${queryString({ ...address.get(), ...change })}`;

export function go(change, { replace = false } = {}) {
  location[replace ? "replace" : "assign"](linkTo(change));
  show(); // at once, or a field that is being typed in would be drawn with its old value
}

// These give changes for `linkTo` and `go`. `chunk` is a hit to go to; `hit` is one that stays marked.

export const toDocument = (doc, more = {}) => ({ doc, chunk: null, hit: null, page: null, tab: null, sign: null, ...more });

export const hitOf = (place) => place.chunk ?? place.hit;

export const toPage = (page, more = {}) => ({ chunk: null, hit: hitOf(address.get()), page, sign: null, ...more });

// `sign` is what needs a look. Its first block or region on the page is chosen.
export const atSign = (sign) => ({ sign, tab: sign === "unread" ? "regions" : null });
