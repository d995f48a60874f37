// The search box, and its hits.

import { address, filtersOf, go, hitOf, linkTo, queryString, toDocument } from "./address.js";
import { moveInList, useKeys } from "./keys.js";
import { reachable, useReply } from "./server.js";
import { Notice, Step, counted, html, isNarrow, useEffect, useLayoutEffect, useMemo, useRef, useState, withMarks } from "./view.js";

const HITS = 20; // more at a time
const SLOW_MS = 1500;

const toHit = (hit) => toDocument(hit.doc_id, { chunk: hit.chunk_id, page: hit.page });

export function useSearch(place, library) {
  const k = Math.max(1, Math.trunc(place.k) || HITS);
  const asked = { q: place.q, ...filtersOf(place) };
  const reply = useReply(place.q && "search", { ...asked, k: k + 1 }); // one more, to know of more
  // While more hits load, those that are shown stay.
  const shown = useRef({});
  if (reply.value) shown.current = { asked: queryString(asked), hits: reply.value.slice(0, k), more: reply.value.length > k };
  const { hits, more } = shown.current.asked === queryString(asked) && !reply.error ? shown.current : {};

  // Hits that are being read are not reordered by each commit of a run, or by each of many uploads.
  const searched = useMemo(() => ({}), [queryString(asked), k, reply.attempt]);
  searched.version ??= library?.version;
  const isStale = Boolean(hits && library) && !reply.loading && library.version !== searched.version;
  const isDue = isStale && (!hits.length || (library.takes_uploads && !library.unfinished));
  useLayoutEffect(() => void (isDue && reply.retry()), [isDue]);

  const indexAt = (at) => hits?.findIndex((hit) => [hit, ...hit.copies].some((own) => own.chunk_id === hitOf(at) && own.doc_id === at.doc)) ?? -1;
  const loadMore = () => go({ k: k + HITS }, { replace: true });
  function step(change) {
    const next = indexAt(address.get()) + change;
    if (hits?.[next]) go(toHit(hits[next]));
    if (more && change > 0 && next >= hits.length - 1 && !reply.loading) loadMore();
  }
  useKeys({ n: () => step(1), p: () => step(-1) });
  return { ...reply, hits, more, isStale, index: indexAt(place), step, loadMore };
}

export function SearchBox({ place, search }) {
  const input = useRef();
  const isAwaited = useRef(false);
  useKeys({ "/": () => (input.current.focus(), input.current.select()) });
  useLayoutEffect(() => void (input.current.value = place.q ?? ""), [place.q]);
  useLayoutEffect(() => {
    if (search.loading || !isAwaited.current) return;
    isAwaited.current = false;
    if (document.activeElement === input.current) document.querySelector("#hits a")?.focus();
  });
  const submit = (event) => {
    event.preventDefault();
    const q = input.current.value.trim();
    isAwaited.current = true;
    if (q === place.q) search.retry();
    go({ q, k: null, chunk: null, hit: null, ...(isNarrow() && toDocument(null)) });
  };
  const { hits, more, index, step } = search;
  return html`
    <form id="search" role="search" onSubmit=${submit}>
      <input id="query" ref=${input} type="search" placeholder="Search the text" aria-label="Search the text"
        onInput=${() => (isAwaited.current = false)} />
    </form>
    <span id="steps" class="pager">
      ${index >= 0 && html`
        <${Step} label="Previous hit" can=${index > 0} go=${() => step(-1)}>↑<//>
        <span id="hit-number" role="status">${index + 1} of ${hits.length}${more && "+"}</span>
        <${Step} label="Next hit" can=${index + 1 < hits.length || more} go=${() => step(1)}>↓<//>
      `}
    </span>
  `;
}

export function Hits({ search, library }) {
  const { hits, more, isStale, index, loading, error, retry, loadMore } = search;
  const list = useRef();
  const [isSlow, setSlow] = useState(false);
  const isReachable = reachable.use();
  useEffect(() => {
    setSlow(false);
    const timer = loading && setTimeout(() => setSlow(true), SLOW_MS);
    return () => clearTimeout(timer);
  }, [loading]);
  useEffect(() => {
    const link = list.current.querySelector("[aria-current]");
    link?.scrollIntoView({ block: "nearest" });
    if (list.current.contains(document.activeElement)) link?.focus();
  }, [index]);

  const close = () => {
    go({ q: null, k: null, chunk: null, hit: null });
    document.getElementById("query").focus();
  };
  const showMore = () => {
    list.current.querySelector("li:last-child a").focus(); // the button may be about to go
    loadMore();
  };
  const found = hits?.length ? (more ? `The best ${hits.length} hits` : counted(hits.length, "hit")) : "Nothing found";
  const unfinished = library?.unfinished;
  return html`
    <section id="found">
      <h2>
        <span id="found-count" role="status">${loading ? "Searching…" : error ? "The search failed" : found}</span>
        <button onClick=${close}>Close</button>
      </h2>
      ${isSlow && isReachable && !library?.takes_uploads && html`
        <p id="slow" class="faint">
          A search can take some seconds while its models load and rerank the hits. On a large OUT, <code>pagemill index</code> makes it quicker.
        </p>
      `}
      ${error && !loading && html`<${Notice} retry=${retry}>${error.message}<//>`}
      ${unfinished > 0 && html`
        <${Notice}>
          ${counted(unfinished, "upload")} ${unfinished === 1 ? "is" : "are"} not read yet, so hits may be missing. The search runs again when all are.
        <//>
      `}
      ${isStale && html`<p id="stale" class="notice">The documents have changed since. <button onClick=${retry}>Search again</button></p>`}
      <ol id="hits" class="rows" ref=${list} onKeyDown=${moveInList}>
        ${hits?.map((hit, own) => html`<${Hit} key=${hit.doc_id + hit.chunk_id} hit=${hit} isOpen=${own === index} />`)}
      </ol>
      ${more && html`<button id="more" onClick=${() => loading || showMore()}>${loading ? "Searching…" : "More hits"}</button>`}
    </section>
  `;
}

function Hit({ hit, isOpen }) {
  const cited = hit.location && !hit.headings.includes(hit.location) && hit.location;
  return html`
    <li>
      <a href=${linkTo(toHit(hit))} aria-current=${isOpen || null}>
        ${hit.score !== null && html`<span class="score" title="The score, from 0 to 1">${hit.score.toFixed(2)}</span>`}
        <b dir="auto">${hit.name}</b>
        <small dir="auto">${cited && html`<span class="location">${cited}</span> `}${hit.headings.join(" › ")}</small>
        <span class="excerpt" dir="auto">${withMarks(hit.excerpt, hit.words)}</span>
      </a>
      ${hit.copies.map((copy) => html`<a class="copy" href=${linkTo(toHit(copy))} dir="auto">Also in ${copy.relative_path}</a>`)}
    </li>
  `;
}
