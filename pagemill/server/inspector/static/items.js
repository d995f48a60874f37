// What was read, as items: each has its boxes on the page, a kind, and an element to show.

import { badge, counted, linkTo, make } from "./dom.js";

const FURNITURE = ["page_header", "page_footer", "page_number", "watermark"];
const REASONS = {
  scan: "it is a scan, with no text to trust",
  garbled: "its font gives nonsense for letters",
  outlined: "its text is drawn as outlines",
  picture: "it is a picture that may hold words",
  table: "the rules may have misread this table",
  formula: "it is a formula",
  chart: "it is a chart",
  seal: "it is a seal",
  forced: "OCR was asked for on every page",
  unparsed: "the parser failed on this page",
};

export const ITEMS = {
  result: (page) => page.blocks.map(blockItem),
  chunks: (page) => page.chunks.map(chunkItem),
  regions: (page) => page.regions.map(regionItem),
};

export const NOTHING = {
  result: "Nothing was read on this page.",
  chunks: "No chunk has text of this page.",
  regions: "No region of this page needed a model.",
};

export function regionsOfDocument(id, groups) {
  const rows = groups.map(({ reason, model, outcome, count, pages }) => {
    const links = pages.map((page) => make("a", { href: linkTo({ doc: id, page, tab: "regions" }) }, page));
    const head = `${counted(count, "region")}: ${reason} → ${model ?? "no model"}, ${outcome}. Pages `;
    return make("li", {}, head, ...links.flatMap((link) => [link, " "]));
  });
  return rows.length ? [make("h3", {}, "In the whole document"), make("ul", {}, ...rows)] : [];
}

function blockItem({ position, block, boxes, starts, rows }) {
  const pages = [...new Set(block.boxes.map((place) => place.page))];
  const notes = [
    block.kind.replace("_", " "),
    block.origin !== "text" && `read by ${block.origin}`,
    block.confidence !== null && `confidence ${block.confidence.toFixed(2)}`,
    pages.length > 1 && `pages ${pages[0]}–${pages.at(-1)}`,
    block.cell_range?.cells.replace(/:.*,.*:/, ":"), // of a range with gaps, its corners
    block.hidden && "hidden",
    FURNITURE.includes(block.kind) && "left out of the body",
  ];
  const chunksOf = (within) => starts.filter((s) => s.within === within).map((s) => s.chunk + 1);
  const [before, inside] = [chunksOf(false), chunksOf(true)];
  return {
    id: position,
    kind: block.kind,
    boxes,
    text: block.text,
    hidden: block.hidden,
    before: before.map((number) => make("p", { className: "boundary" }, `chunk ${number}`)),
    parts: [make("small", {}, notes.filter(Boolean).join(" · ")), rows ? table(block, rows) : rendered(block)],
    after: inside.length ? [make("p", { className: "boundary within" }, startsInside(inside))] : [],
  };
}

function startsInside(numbers) {
  const which = numbers.length > 1 ? `chunks ${numbers[0]}–${numbers.at(-1)} begin` : `chunk ${numbers[0]} begins`;
  return `${which} inside the block above`;
}

function rendered(block) {
  if (["code", "formula"].includes(block.kind)) return make("pre", {}, block.text);
  const tag = block.kind === "heading" ? `h${Math.min(6, (block.level ?? 1) + 2)}` : "p";
  const element = make(tag, { dir: "auto" }, ...withStruck(block.text, block.spans));
  if (block.kind === "list_item") element.style.marginInlineStart = `${block.level ?? 1}em`;
  return element;
}

// Of the styles, only this one changes what a text says. Spans count characters, not UTF-16 units.
function withStruck(text, spans) {
  const [characters, nodes] = [[...text], []];
  let done = 0;
  for (const { start, end } of spans.filter((span) => span.kind === "struck")) {
    nodes.push(characters.slice(done, start).join(""), make("del", {}, characters.slice(start, end).join("")));
    done = end;
  }
  return [...nodes, characters.slice(done).join("")];
}

function table({ cells, spans }, shown) {
  const spansOf = Map.groupBy(spans, (span) => cells[span.cell ?? 0]);
  const isNumbered = shown.some(({ number }) => number);
  const rows = shown.map(({ row, number }) => {
    const element = make("tr", {}, isNumbered && make("th", { className: "number", scope: "row" }, number));
    element.dataset.row = row;
    return element;
  });
  for (const cell of cells.toSorted((a, b) => a.row - b.row || a.column - b.column)) {
    const sizes = { rowSpan: cell.row_span, colSpan: cell.column_span, dir: "auto" };
    rows[cell.row].append(make(cell.header ? "th" : "td", sizes, ...withStruck(cell.text, spansOf.get(cell) ?? [])));
  }
  const element = make("table");
  for (const row of rows) element.append(row);
  return element;
}

function chunkItem({ chunk, boxes }) {
  const notes = [`chunk ${chunk.position + 1}`, counted(chunk.token_count, "token"), chunk.location].filter(Boolean);
  return {
    id: chunk.position,
    kind: chunk.position % 2 ? "odd" : "even",
    boxes,
    parts: [
      make("small", {}, notes.join(" · ")),
      make("b", { dir: "auto" }, chunk.headings.join(" › ")),
      make("p", { dir: "auto" }, chunk.text),
    ],
  };
}

function regionItem(region, index) {
  const route = region.model
    ? `Sent to ${region.model} (${counted(region.attempts, "attempt")})`
    : "Sent to no model";
  return {
    id: index,
    kind: region.outcome,
    boxes: [region.box],
    parts: [
      make("small", {}, badge(region.outcome), region.reason),
      make("p", {}, `${route}. Why it needs one: ${REASONS[region.reason] ?? region.reason}.`),
      region.error && make("p", {}, region.error),
    ],
  };
}
