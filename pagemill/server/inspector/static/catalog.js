// The list of documents: by status and reason, by what needs a look, and by name.

import { atSign, go, linkTo, toDocument } from "./address.js";
import { moveInList } from "./keys.js";
import { RemoveAll, UploadAction } from "./uploads.js";
import { Badge, Notice, Pager, counted, digits, html } from "./view.js";

const LOOKS = {
  unsure: "low OCR confidence",
  unread: "unread regions",
  hidden: "hidden text",
  changed: "source changed",
  gone: "source gone",
  unreachable: "source unreachable",
};
const ORDERS = {
  unsure: "Lowest OCR confidence",
  unread: "Most unread regions",
  hidden: "Most hidden text",
  source: "Source gone or changed",
};
const CHECKS = { content: "still counting…", sources: "checking the sources…" };

const narrow = (change, options) => go({ ...change, offset: null }, options);

export function Catalog({ place, catalog: { last: list, error } }) {
  if (error) return html`<${Notice}>${error.message}<//><a href="#">Show all documents</a>`;
  if (!list) return html`<p class="faint">Loading…</p>`;
  const { status = "", code = "", look = "", order = "", name = "" } = place;
  const looks = Object.entries(list.looks).filter(([each, count]) => count || each === look);
  const chip = (kind, label, count, isPressed, change) => html`
    <button key=${label} class="badge ${kind}" aria-pressed=${isPressed} onClick=${() => narrow(change)}>
      ${label} ${digits(count)}
    </button>
  `;
  return html`
    <section id="catalog">
      <div id="groups" role="group" aria-label="By status and reason">
        ${chip("", "all", list.total, !status && !code && !look, { status: null, code: null, look: null })}
        ${list.groups.map((group) => {
          const isPressed = group.status === status && (group.error_code ?? "") === code;
          const label = [group.status, group.error_code].filter(Boolean).join(": ");
          return chip(group.status, label, group.count, isPressed, { status: group.status, code: group.error_code, look: null });
        })}
      </div>
      ${list.total > 0 && html`
        <div id="looks" role="group" aria-label="Needs a look">
          <h2>Needs a look${list.checking.length ? `: ${CHECKS[list.checking[0]]}` : !looks.length && ": nothing"}</h2>
          ${looks.map(([each, count]) =>
            chip("look", LOOKS[each], count, each === look, { look: each === look ? null : each, status: null, code: null }))}
        </div>
      `}
      <div class="fields">
        <input id="name" type="search" placeholder="Filter by name" aria-label="Filter by name" value=${name}
          onInput=${(event) => narrow({ name: event.target.value }, { replace: true })} />
        <select id="order" aria-label="Order" value=${order} onChange=${(event) => narrow({ order: event.target.value })}>
          <option value="">${look ? "Worst first" : list.takes_uploads ? "Newest first" : "By name"}</option>
          ${Object.entries(ORDERS).map(([value, label]) => html`<option value=${value}>${label}</option>`)}
        </select>
      </div>
      <ul id="documents" class="rows" onKeyDown=${moveInList}>
        ${list.documents.map((row) => html`
          <li key=${row.doc_id}>
            <${DocumentLink} row=${row} isOpen=${row.doc_id === place.doc} sign=${look || order} />
            ${list.takes_uploads && !row.parent_id && html`<${UploadAction} row=${row} />`}
          </li>
        `)}
      </ul>
      <${Pager} offset=${list.offset} size=${list.size} total=${list.matching} noun="document" go=${(offset) => go({ offset })} />
      ${list.takes_uploads && list.total - list.unfinished > 1 && html`<${RemoveAll} />`}
    </section>
  `;
}

export function DocumentLink({ row, isOpen, sign, name = row.relative_path }) {
  const hasParts = row.page_count > 0 && row.part_kind !== "flow";
  const signs = [
    row.is_unsure && `OCR confidence ${row.min_confidence.toFixed(2)}`,
    row.unread_regions && counted(row.unread_regions, "unread region"),
    row.hidden_blocks && LOOKS.hidden,
    LOOKS[row.source_state],
  ];
  const hasSign = { unsure: row.is_unsure, unread: row.unread_regions, hidden: row.hidden_blocks }[sign];
  return html`
    <a href=${linkTo(toDocument(row.doc_id, hasSign ? atSign(sign) : {}))} aria-current=${isOpen || null}>
      <b dir="auto">${name}</b>
      <small>
        ${row.status !== "ok" && html`<${Badge} kind=${row.status} />`}
        ${signs.filter(Boolean).map((sign) => html`<${Badge} kind="look">${sign}<//>`)}
        ${row.error ?? (hasParts && counted(row.page_count, row.part_kind ?? "page"))}
      </small>
    </a>
  `;
}
