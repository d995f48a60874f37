// What was read, as items: each has its boxes on the page, a kind, and a body to show.

import { linkTo, toPage } from "./address.js";
import { Badge, classes, counted, html, withMarks } from "./view.js";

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
  result: (content, hit) => content.blocks.map((each) => blockItem(each, hit, content.number)),
  chunks: (content, hit) => content.chunks.map((each) => chunkItem(each, hit)),
  regions: (content) => content.regions.map(regionItem),
};

export const NOTHING = {
  result: "Nothing was read on this page.",
  chunks: "No chunk has text of this page.",
  regions: "No region of this page needed a model.",
};

export const RegionsOfDocument = ({ groups }) => groups.length > 0 && html`
  <h3>In the whole document</h3>
  <ul>
    ${groups.map(({ reason, model, outcome, count, pages }) => html`
      <li>
        ${counted(count, "region")}: ${reason} → ${model ?? "no model"}, ${outcome}. Pages${" "}
        ${pages.map((page) => html`<a href=${linkTo(toPage(page))}>${page}</a> `)}
      </li>
    `)}
  </ul>
`;

function blockItem({ position, block, boxes, starts, rows, signs }, hit, number) {
  const pages = [...new Set(block.boxes.map((place) => place.page))];
  const notes = [
    block.kind.replace("_", " "),
    block.origin !== "text" && `read by ${block.origin}`,
    block.confidence !== null && `confidence ${block.confidence.toFixed(2)}`,
    pages.length > 1 && `pages ${pages[0]}–${pages.at(-1)}`,
    block.cell_range?.cells.replace(/:.*,.*:/, ":"), // of a range with gaps, its corners
    FURNITURE.includes(block.kind) && "left out of the body",
  ];
  const chunksOf = (within) => starts.filter((start) => start.within === within).map((start) => start.chunk + 1);
  const inside = chunksOf(true);
  const isHit = hit?.blocks.includes(position);
  const isBest = hit?.block === position && (hit.page === number || hit.boxes.some(({ page }) => page === number));
  const marks = { held: new Set(hit?.rows[position]), best: isBest ? hit.row : null, words: isHit ? hit.words : [] };
  return {
    kind: block.kind,
    text: block.text,
    hidden: block.hidden,
    boxes,
    signs,
    isHit,
    isBest,
    before: chunksOf(false).map((chunk) => html`<p class="boundary">chunk ${chunk}</p>`),
    after: inside.length > 0 && html`<p class="boundary within">${startsInside(inside)}</p>`,
    body: html`
      <small>
        ${block.hidden && html`<${Badge} kind="look">hidden<//>`}${signs.unsure && html`<${Badge} kind="look">unsure<//>`}
        ${notes.filter(Boolean).join(" · ")}
      </small>
      ${rows ? table(block, rows, marks) : rendered(block, marks.words, isBest && hit.passage)}
    `,
  };
}

function startsInside(numbers) {
  const which = numbers.length > 1 ? `chunks ${numbers[0]}–${numbers.at(-1)} begin` : `chunk ${numbers[0]} begins`;
  return `${which} inside the block above`;
}

// `passage` is where in the text the hit is. The words outside it get no marks.
function rendered({ kind, text, level, spans }, words, passage) {
  const [start, end] = passage || [];
  const content = passage
    ? [styled(text, spans, [], 0, start), html`<span class="passage">${styled(text, spans, words, start, end)}</span>`, styled(text, spans, [], end)]
    : styled(text, spans, words);
  if (kind === "code" || kind === "formula") return html`<pre>${content}</pre>`;
  const tag = kind === "heading" ? `h${Math.min(6, (level ?? 1) + 2)}` : "p";
  const style = kind === "list_item" ? { marginInlineStart: `${level ?? 1}em` } : null;
  return html`<${tag} dir="auto" style=${style}>${content}<//>`;
}

// Of the styles, only this one changes what a text says. Spans count characters, not UTF-16 units.
function styled(text, spans, words, from = 0, to = Infinity) {
  const [characters, nodes] = [[...text], []];
  const between = (start, end) => withMarks(characters.slice(Math.max(from, start), Math.min(to, end)).join(""), words);
  let done = 0;
  for (const { start, end } of spans.filter((span) => span.kind === "struck" && span.end > from && span.start < to)) {
    nodes.push(between(done, start), html`<del>${between(start, end)}</del>`);
    done = end;
  }
  return [...nodes, between(done, to)];
}

function table({ cells, spans }, rows, { held, best, words }) {
  const spansOf = Map.groupBy(spans, (span) => cells[span.cell ?? 0]);
  const cellsOf = Map.groupBy(cells.toSorted((a, b) => a.column - b.column), (cell) => cell.row);
  const isNumbered = rows.some(({ number }) => number);
  return html`
    <table>
      ${rows.map(({ row, number }, index) => html`
        <tr class=${classes(held.has(row) && "hit", row === best && "best")}>
          ${isNumbered && html`<th class="number" scope="row">${number}</th>`}
          ${cellsOf.get(index)?.map((cell) => html`
            <${cell.header ? "th" : "td"} rowspan=${cell.row_span} colspan=${cell.column_span} dir="auto">
              ${styled(cell.text, spansOf.get(cell) ?? [], row === best ? words : [])}
            <//>
          `)}
        </tr>
      `)}
    </table>
  `;
}

function chunkItem({ chunk, boxes }, hit) {
  const notes = [`chunk ${chunk.position + 1}`, counted(chunk.token_count, "token"), chunk.location];
  const isBest = hit?.position === chunk.position;
  return {
    kind: chunk.position % 2 ? "odd" : "even",
    boxes,
    isBest,
    body: html`
      <small>${notes.filter(Boolean).join(" · ")}</small>
      <b dir="auto">${chunk.headings.join(" › ")}</b>
      <p dir="auto">${withMarks(chunk.text, isBest ? hit.words : [])}</p>
    `,
  };
}

function regionItem({ region: { model, attempts, outcome, reason, error, box }, signs }) {
  const route = model ? `Sent to ${model} (${counted(attempts, "attempt")})` : "Sent to no model";
  return {
    kind: outcome,
    boxes: [box],
    signs,
    body: html`
      <small><${Badge} kind=${outcome} />${reason}</small>
      <p>${route}. Why it needs one: ${REASONS[reason] ?? reason}.</p>
      ${error && html`<p>${error}</p>`}
    `,
  };
}
