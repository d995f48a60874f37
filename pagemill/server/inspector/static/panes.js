// A page's boxes beside its items, each lighting the other.

import { go, linkTo, linksFollowed, toPage } from "./address.js";
import { ITEMS, NOTHING, RegionsOfDocument } from "./items.js";
import { scrollSideways, useKeys } from "./keys.js";
import { PageImage } from "./page.js";
import { useReply } from "./server.js";
import { Notice, classes, html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "./view.js";

const TABS = { result: "Result", chunks: "Chunks", regions: "Regions" };

export function Panes({ path, stamp, about, page, hit, place }) {
  const tab = Object.hasOwn(TABS, place.tab) ? place.tab : "result";
  const reply = useReply(`${path}/pages/${page}`, {}, { stamp });
  const content = reply.error ? null : reply.last;
  const items = useMemo(() => (content ? ITEMS[tab](content, hit) : []), [content, tab, hit, place.sign, linksFollowed.use()]);
  const [lit, light] = useState(-1);
  const [choice, setChoice] = useState({});
  const chosen = choice.items === items ? choice.index : items.findIndex((item) => (place.sign ? item.signs?.[place.sign] : item.isBest));
  const list = useRef();
  const focus = (index) => list.current.querySelectorAll(".item")[index]?.focus();

  useKeys({
    j: () => focus(Math.min(items.length - 1, chosen + 1)),
    k: () => focus(Math.max(0, chosen - 1)),
    // With more pages, the page turner has these keys.
    ...(about.pages < 2 && !about.has_images && { ArrowLeft: () => scrollSideways(-1), ArrowRight: () => scrollSideways(1) }),
  });
  useLayoutEffect(() => list.current.scrollTo(0, 0), [content?.number, tab]);
  useLayoutEffect(() => {
    if (content && document.activeElement === document.body) list.current.focus({ preventScroll: true });
    const best = list.current.querySelector(".chosen :is(tr.best, .passage)") ?? list.current.querySelector(".chosen");
    const word = best?.querySelector("mark");
    const isTall = best?.offsetHeight > list.current.clientHeight;
    (isTall && word ? word : best)?.scrollIntoView({ block: isTall && !word ? "start" : "center", inline: "start" });
    word?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [items]);

  const counts = content && { result: content.blocks.length, chunks: content.chunks.length, regions: content.regions.length };
  const tabs = Object.entries(TABS).filter(([name]) => name !== "regions" || about.has_images || about.regions.length);
  const states = (item, index) => classes(item.kind, item.isHit && "hit", item.isBest && "best", index === lit && "lit", index === chosen && "chosen");
  return html`
    <div id="panes" class=${classes(!about.has_images && "unpaged")} aria-busy=${reply.loading} data-page=${content?.number}>
      ${about.has_images && content && html`
        <${PageImage} path=${path} stamp=${stamp} about=${about} content=${content} items=${items} hit=${tab === "result" && hit}
          chosen=${chosen} states=${states} light=${light} choose=${focus} />
      `}
      <section id="right" aria-label="What was read">
        <div id="tabs" role="group" aria-label="What to show">
          ${tabs.map(([name, label]) => html`
            <button aria-pressed=${name === tab} onClick=${() => go(toPage(page, { tab: name }))}>${label} <span>${counts?.[name]}</span></button>
          `)}
        </div>
        <div id="items" ref=${list} tabindex="-1">
          ${reply.error && html`<${Notice} retry=${reply.retry}>${reply.error.message}<//>`}
          ${items.map((item, index) => html`
            ${item.before}
            <article key="${content.number} ${tab} ${index}" class="item ${states(item, index)} ${item.hidden ? "unseen" : ""}"
              tabindex=${index === Math.max(0, chosen) ? 0 : -1} onFocus=${() => setChoice({ items, index })}
              onMouseEnter=${() => light(index)} onMouseLeave=${() => light(-1)}>${item.body}</article>
            ${item.after}
          `)}
          ${content && !items.length && html`<p>${NOTHING[tab]}</p>`}
          ${tab === "regions" && html`<${RegionsOfDocument} groups=${about.regions} />`}
        </div>
        ${about.sheets.length > 0 && html`<${Sheets} sheets=${about.sheets} page=${page} />`}
      </section>
    </div>
  `;
}

function Sheets({ sheets, page }) {
  const links = useRef();
  const current = sheets.findLast((sheet) => sheet.page <= page);
  useEffect(() => void links.current.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" }), [current]);
  return html`
    <div id="sheets" ref=${links} role="group" aria-label="Sheets">
      ${sheets.map((sheet) => html`
        <a href=${linkTo(toPage(sheet.page))} dir="auto" aria-current=${sheet === current || null}>${sheet.name}${sheet.hidden && " (hidden)"}</a>
      `)}
    </div>
  `;
}
