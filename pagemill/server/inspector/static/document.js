// The open document: its name and state, the hit in it, and the page to show.

import { address, atSign, go, hitOf, linkTo, toDocument, toPage } from "./address.js";
import { scrollSideways, useKeys } from "./keys.js";
import { Panes } from "./panes.js";
import { Children } from "./relatives.js";
import { useReply } from "./server.js";
import { TakeAway } from "./takeaway.js";
import { UploadAction, isUnfinished } from "./uploads.js";
import { Badge, Notice, Step, counted, digits, html, isNarrow, useEffect, useLayoutEffect, useRef, useState } from "./view.js";

const SIGNS = { unsure: "Low OCR confidence", unread: "Unread regions", hidden: "Hidden text" };
const GONE = {
  out: "This document is not here. It has been removed or renamed since the link was made, or this key does not open it.",
  uploads: "This upload is not here. It has been removed, or it has expired.",
};

const every = (family) => (family && isUnfinished(family.own) ? 500 : 3000);
const within = (page, pages) => Math.max(1, Math.min(pages, Math.trunc(page) || 1));

export function DocumentView({ place, library }) {
  const path = `documents/${encodeURIComponent(place.doc)}`;
  const [offset, setOffset] = useState(0);
  const relatives = useReply(`${path}/relatives`, { offset }, { every });
  const isGone = relatives.error?.status === 404;
  const family = isGone ? null : relatives.last;
  const own = family?.own;
  const hasResult = own && !isUnfinished(own) && own.status !== "cancelled";
  // All that follows is asked for again when a run stores the document anew, or its source changes.
  const stamp = own && `${own.batch_id} ${own.status} ${own.source_state === "same" ? null : own.source_state}`;
  const summary = useReply(hasResult && path, {}, { stamp });
  const about = summary.value;
  const cited = useReply(hasResult && hitOf(place) && `${path}/chunks/${encodeURIComponent(hitOf(place))}`, { q: place.q }, { stamp });
  const hit = cited.value;

  // A hit's screen is known only to the server. On real pages, a link opens the one that it names.
  const isNamed = hit?.pages.includes(Number(place.page));
  const wanted = place.chunk && hit && !isNamed ? hit.page : (place.page ?? about?.signs[place.sign]?.pages?.[0]);
  const shownPage = useRef();
  if (about && !(place.chunk && !hit && !cited.error)) shownPage.current = within(wanted, about.pages);
  const page = about?.pages > 0 && shownPage.current;
  // So that the reader stays here when the search is closed.
  useLayoutEffect(() => {
    const now = address.get();
    if (hit && page && now.chunk && now.chunk === place.chunk && Number(now.page) !== page) go({ page }, { replace: true });
  });

  const title = useRef();
  useEffect(() => {
    document.title = own ? `${own.relative_path} · pagemill` : "pagemill";
    return () => (document.title = "pagemill");
  }, [own?.relative_path]);
  useEffect(() => {
    if (isNarrow() || document.activeElement === document.body) title.current.focus({ preventScroll: true });
  }, []);

  const error = isGone ? null : (relatives.error ?? summary.error);
  const back = () => {
    go(toDocument(null));
    setTimeout(() => document.querySelector(`nav a[href*="${CSS.escape(hitOf(place) ?? place.doc)}"]`)?.focus());
  };
  return html`
    <main aria-busy=${!isGone && !error && (!own || summary.loading || cited.loading)}>
      <div id="about">
        <button id="back" onClick=${back}>‹ ${place.q ? "Hits" : "List"}</button>
        <h2 id="title" ref=${title} tabindex="-1" dir="auto" title=${about?.source_uri}>${own?.relative_path}</h2>
        <span id="summary">${own && html`<${Badge} kind=${own.status} />`}${about && counted(about.chunks, "chunk")}</span>
        ${about && (about.pages > 0 || family.total > 0) && html`<${TakeAway} path=${path} />`}
        ${library?.takes_uploads && own && !own.parent_id && html`<${UploadAction} row=${own} />`}
        ${page && about.pages > (about.has_images ? 0 : 1) && html`<${PageTurner} page=${page} pages=${about.pages} />`}
      </div>
      ${own && html`<${Context} place=${place} hit=${hit} parent=${family.parent} about=${about} />`}
      <div id="notices" role="status">
        ${isGone && html`<${Notice}>${GONE[library?.takes_uploads ? "uploads" : "out"]}<//>`}
        ${error && html`<${Notice} retry=${summary.retry}>${error.message}<//>`}
        ${cited.error?.status === 404 && html`<${Notice}>The passage that this link cites is no longer in the document, which has changed since.<//>`}
        ${cited.error && cited.error.status !== 404 && html`<${Notice} retry=${cited.retry}>${cited.error.message}<//>`}
        ${about?.failure && html`<${Notice}>${about.failure.code}: ${about.failure.message}<//>`}
        ${about && !about.failure && !about.pages && !family.total && html`<${Notice}>This document has no text of its own.<//>`}
        ${about?.source.message && html`<${Notice}>${about.source.message}<//>`}
      </div>
      ${own && !hasResult && html`
        <p id="empty">${{ queued: "Waiting to be read…", running: `Reading… ${own.error}`, cancelled: "This upload was cancelled." }[own.status]}</p>
      `}
      ${family && html`<${Children} family=${family} go=${setOffset} />`}
      ${page && html`<${Panes} path=${path} stamp=${stamp} about=${about} page=${page} hit=${hit} place=${place} />`}
    </main>
  `;
}

function PageTurner({ page, pages }) {
  const input = useRef();
  const open = (number) => go(toPage(within(number, pages)));
  // From the address, which is ahead of the view while keys come quickly.
  const turn = (change) => open((address.get().chunk ? page : within(address.get().page ?? page, pages)) + change);
  useKeys({
    ArrowLeft: () => scrollSideways(-1) || turn(-1),
    ArrowRight: () => scrollSideways(1) || turn(1),
    "[": () => turn(-1),
    "]": () => turn(1),
  });
  useLayoutEffect(() => void (input.current.value = page), [page]);
  return html`
    <span id="pager" class="pager">
      <${Step} label="Previous page" can=${page > 1} go=${() => turn(-1)}>‹<//>
      <input id="number" ref=${input} type="number" min="1" max=${pages} aria-label="Page"
        onChange=${({ target }) => open((target.value = within(target.value, pages)))} />
      <span id="pages">of ${digits(pages)}</span>
      <${Step} label="Next page" can=${page < pages} go=${() => turn(1)}>›<//>
    </span>
  `;
}

function Context({ place, hit, parent, about }) {
  const signs = Object.entries(about?.signs ?? {}).filter(([, { pages }]) => pages.length);
  return html`
    <div id="context">
      ${hit && html`
        <span id="cited">
          Hit at <a dir="auto" href=${linkTo(toDocument(place.doc, { chunk: hitOf(place) }))}>${hit.location || "the marked text"}</a>
        </span>
      `}
      ${parent && html`<span id="parent">Inside <a dir="auto" href=${linkTo(toDocument(parent.doc_id))}>${parent.relative_path}</a></span>`}
      ${signs.map(([sign, { pages, more }]) => html`
        <span class="sign">
          <a class="badge look" href=${linkTo(toPage(pages[0], atSign(sign)))}>${SIGNS[sign]}</a>
          ${about.pages > 1 && pages.map((page) => html`<a href=${linkTo(toPage(page, atSign(sign)))}>${page}</a> `)}
          ${more > 0 && `and ${digits(more)} more`}
        </span>
      `)}
    </div>
  `;
}
