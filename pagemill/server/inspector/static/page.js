// The image of a page, with a box for each item. Where no image shows the text, it is drawn in place.

import { useReply } from "./server.js";
import { Notice, classes, html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "./view.js";

const ASIDES = ["note", "comment"]; // are about a page, and not on it
const UNPLACED = [...ASIDES, "page_header", "page_footer", "page_number"]; // if their box is the whole page
const percent = (part) => `${100 * part}%`;
const placed = ([x0, y0, x1, y1]) => ({ left: percent(x0), top: percent(y0), width: percent(x1 - x0), height: percent(y1 - y0) });
const area = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);

export function PageImage({ path, stamp, about, content, items, hit, chosen, states, light, choose }) {
  const image = useReply(!about.source.message && `${path}/pages/${content.number}/image`, {}, { stamp, read: (reply) => reply.blob() });
  const url = useMemo(() => image.value && URL.createObjectURL(image.value), [image.value]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  const isOfRow = hit && hit.row !== null;
  const row = isOfRow ? hit.boxes.find(({ page }) => page === content.number)?.box : null;

  const pane = useRef();
  const [isZoomed, zoom] = useState(false);
  useLayoutEffect(() => pane.current.scrollTo(0, 0), [content.number]);
  useLayoutEffect(() => {
    const isAtHit = items[chosen]?.isBest;
    const box = (isAtHit && pane.current.querySelector(".row-mark")) || pane.current.querySelector(".box.chosen");
    box?.scrollIntoView({ block: isAtHit && box.offsetHeight < pane.current.clientHeight ? "center" : "nearest", inline: "nearest" });
  }, [items, chosen, row, isZoomed]);

  const { width, height } = content.page;
  const hasNoImage = Boolean(image.error || about.source.message);
  const kinds = [...new Set(items.map((item) => item.kind))].filter((kind) => !["odd", "even"].includes(kind));
  return html`
    <section id="left" ref=${pane} aria-label="The page" tabindex="0">
      <p id="legend">
        ${kinds.map((kind) => html`<span class=${kind}>${kind.replace("_", " ")}</span>`)}
        <button class="plain" aria-pressed=${isZoomed} onClick=${() => zoom(!isZoomed)}>${isZoomed ? "Fit" : "Zoom"}</button>
      </p>
      ${image.error && html`<${Notice} retry=${image.retry}>${image.error.message}<//>`}
      <div id="canvas" class=${classes(isZoomed && "zoomed")} style=${{ aspectRatio: `${width || 3} / ${height || 4}` }}>
        ${image.loading && !url && html`<p id="rendering">Loading the page…</p>`}
        ${url && html`<img id="image" key=${url} src=${url} alt="Page ${content.number}" />`}
        ${(about.is_deck || hasNoImage) && html`<${Sketch} content=${content} hasPictures=${!hasNoImage} />`}
        ${inStrips(items).map(({ item, index, box }) => html`
          <div class="box ${states(item, index)} ${row && item.isBest ? "has-row" : ""}"
            style=${{ ...placed(box), zIndex: Math.round(1000 * (1 - area(box))) /* a small box in a large one can be hit */ }}
            onMouseEnter=${() => light(index)} onMouseLeave=${() => light(-1)} onClick=${() => choose(index)} />
        `)}
        ${row && html`<div class="row-mark" style=${placed(row)} />`}
      </div>
      ${about.is_deck && html`
        ${content.blocks.filter(({ block }) => block.kind === "note").map(({ block }) => html`
          <p class="aside note" dir="auto"><small>Notes</small>${block.text}</p>
        `)}
        <small>A slide is shown as its pictures and its text in place, without its design.</small>
      `}
    </section>
  `;
}

function Sketch({ content: { blocks, page }, hasPictures }) {
  const texts = blocks.map(({ block, boxes }) => ({ ...block, boxes }));
  // Words that a model read are in their picture already.
  const isDrawn = ({ kind, text, origin, hidden }) =>
    text && kind !== "figure" && !ASIDES.includes(kind) && (hasPictures ? origin === "text" : true) && !(hidden && texts.some((other) => !other.hidden));
  return inStrips(texts).filter(({ item }) => isDrawn(item)).map(({ item, box }) => html`
    <div class="sketch ${item.kind}" style=${{ ...placed(box), fontSize: `${fittingSize(item, box, page)}cqw` }}>
      <span dir="auto">${item.text}</span>
    </div>
  `);
}

// The largest type at which a text fits its box, in hundredths of the page's width.
function fittingSize({ text, kind }, [x0, y0, x1, y1], page) {
  const [width, height] = [100 * (x1 - x0), (100 * (y1 - y0) * (page.height || 4)) / (page.width || 3)];
  const ems = text.split("\n").map(emsOf);
  let size = kind === "heading" ? 4 : 2.6;
  const lines = () => ems.reduce((sum, own) => sum + Math.max(1, Math.ceil((own * size) / width)), 0);
  while (size > 0.8 && lines() * size * 1.2 > height) size *= 0.93;
  return size;
}

const emsOf = (line) => 0.6 * line.length + 0.45 * (line.match(/[\u1100-\uffdc]/g)?.length ?? 0);

// The paragraphs of a slide's shape all have its box. Each gets a strip, by the length of its text.
function inStrips(items) {
  const isOnPage = (item, box) => !(UNPLACED.includes(item.kind) && area(box) === 1);
  const all = items.flatMap((item, index) => item.boxes.filter((box) => isOnPage(item, box)).map((box) => ({ item, index, box })));
  return [...Map.groupBy(all, ({ box }) => String(box)).values()].flatMap((sharers) => {
    const [x0, y0, x1, y1] = sharers[0].box;
    const weights = sharers.map(({ item }) => Math.ceil((emsOf(item.text ?? "") + 1) / (50 * (x1 - x0) || 1)));
    const unit = (y1 - y0) / weights.reduce((sum, weight) => sum + weight);
    let top = y0;
    return sharers.map((sharer, own) => ({ ...sharer, box: [x0, top, x1, (top += unit * weights[own])] }));
  });
}
