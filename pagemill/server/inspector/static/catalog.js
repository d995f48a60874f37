// The side of the page: uploads, documents by status and reason, and search hits.

import { badge, byId, counted, linkTo, make, place } from "./dom.js";
import { request, get, latestOnly } from "./server.js";

const ROWS = 100;
const POLL_MS = 500;
const SLOW_MS = 3000;
const MOST_UPLOADS = 200; // their ids go into an address
const EXCERPT = 160; // characters

const filter = { name: "", status: "", code: "", offset: 0 };
const [listing, searching] = [latestOnly(), latestOnly()];
let own = JSON.parse(sessionStorage.getItem("uploads") ?? "[]");
let awaited = null; // the upload to open when it is read
let lastShown = null;

const isUnfinished = (row) => ["queued", "running"].includes(row.status);

export function startCatalog() {
  byId("name").oninput = (event) => narrow({ name: event.target.value.trim() });
  byId("earlier").onclick = () => narrow({ offset: Math.max(0, filter.offset - ROWS) });
  byId("later").onclick = () => narrow({ offset: filter.offset + ROWS });
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    search(byId("query").value.trim()).catch(complain);
  };
  byId("close-found").onclick = () => {
    search("");
    byId("query").focus();
  };
  byId("files").onchange = (event) => {
    upload([...event.target.files]);
    event.target.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, drag);
  refresh().catch(complain);
}

export function markCurrent() {
  for (const link of byId("documents").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === linkTo({ doc: place().doc }) ? "true" : null;
  }
}

function narrow(change) {
  Object.assign(filter, { offset: 0 }, change);
  refresh().catch(complain);
}

async function refresh() {
  const signal = listing();
  const catalog = await get("documents", { ...filter, own }, signal);
  if (JSON.stringify([catalog, filter]) !== lastShown) show(catalog);
  lastShown = JSON.stringify([catalog, filter]);
  const ready = catalog.documents.find((row) => row.doc_id === awaited && !isUnfinished(row));
  if (ready) [location.hash, awaited] = [linkTo({ doc: awaited }), null];
  if (!location.hash && !catalog.takes_uploads && catalog.documents.length) {
    const first = catalog.documents.find((row) => row.status !== "failed") ?? catalog.documents[0];
    location.replace(linkTo({ doc: first.doc_id }));
  }
  if (catalog.groups.some(isUnfinished)) {
    setTimeout(() => signal.aborted || refresh().catch(complain), POLL_MS);
  }
}

function show(catalog) {
  const focused = document.activeElement.dataset.key;
  byId("library").textContent = catalog.name;
  byId("drop").hidden = !catalog.takes_uploads;
  if (catalog.takes_uploads) byId("empty").textContent = "Drop a document anywhere on this page.";
  const all = { status: "", error_code: "", count: catalog.total };
  byId("groups").replaceChildren(...[all, ...catalog.groups].map(groupButton));
  byId("documents").replaceChildren(...catalog.documents.map(documentRow));
  const [first, last] = [filter.offset + 1, filter.offset + catalog.documents.length];
  byId("shown").textContent = catalog.matching
    ? `${first.toLocaleString("en")}–${last.toLocaleString("en")} of ${counted(catalog.matching, "document")}`
    : "No documents";
  byId("earlier").disabled = !filter.offset;
  byId("later").disabled = last >= catalog.matching;
  markCurrent();
  // The keyboard stays where it was, though the list is new.
  const keyed = [...document.querySelectorAll("[data-key]")];
  if (focused) keyed.find((element) => element.dataset.key === focused)?.focus();
}

function groupButton({ status, error_code, count }) {
  const code = error_code ?? "";
  const label = [status || "all", code].filter(Boolean).join(": ");
  const button = make("button", { className: `badge ${status}` }, `${label} ${count.toLocaleString("en")}`);
  button.ariaPressed = filter.status === status && filter.code === code;
  button.dataset.key = label;
  button.onclick = () => narrow({ status, code });
  return button;
}

export function documentLink(row) {
  const hasParts = row.page_count && row.part_kind !== "flow";
  const note = row.error ?? (hasParts ? counted(row.page_count, row.part_kind ?? "page") : "");
  return make(
    "a",
    isUnfinished(row) ? {} : { href: linkTo({ doc: row.doc_id }) },
    make("b", { dir: "auto" }, row.relative_path),
    make("small", {}, row.status !== "ok" && badge(row.status), note),
  );
}

function documentRow(row) {
  const link = documentLink(row);
  link.dataset.key = row.doc_id;
  if (!isUnfinished(row)) return make("li", {}, link);
  const cancel = make("button", {}, "Cancel");
  cancel.dataset.key = `cancel ${row.doc_id}`;
  cancel.onclick = () => request(`v1/jobs/${row.doc_id}`, { method: "DELETE" }).then(refresh).catch(complain);
  return make("li", {}, link, cancel);
}

async function search(q) {
  const signal = searching();
  byId("trouble").hidden = true;
  byId("found").hidden = !q;
  byId("catalog").hidden = Boolean(q);
  byId("hits").replaceChildren();
  if (!q) return;
  byId("found-count").textContent = "Searching…";
  const advise = () => signal.aborted || (byId("found-count").textContent = "Searching… `pagemill index` makes this quick");
  const advice = byId("drop").hidden && setTimeout(advise, SLOW_MS);
  const hits = await get("search", { q, own }, signal)
    .catch((error) => {
      if (!signal.aborted) byId("found-count").textContent = "The search failed";
      throw error;
    })
    .finally(() => clearTimeout(advice));
  byId("found-count").textContent = hits.length ? counted(hits.length, "hit") : "Nothing found";
  byId("hits").replaceChildren(...hits.map((hit) => hitRow(hit, q)));
  byId("hits").querySelector("a")?.focus();
}

function hitRow(hit, q) {
  const text = hit.text.replace(/\s+/g, " ");
  const found = q.toLowerCase().split(/\s+/).map((word) => text.toLowerCase().indexOf(word));
  const start = Math.max(0, (found.find((index) => index >= 0) ?? 0) - EXCERPT / 4);
  const cited = hit.location && !hit.headings.includes(hit.location) ? [hit.location] : [];
  const link = make(
    "a",
    { href: linkTo({ doc: hit.doc_id, chunk: hit.chunk, q }) },
    make("b", { dir: "auto" }, hit.name),
    make("small", {}, [...cited, ...hit.headings].join(" › ")),
    make("span", { dir: "auto" }, start > 0 && "…", text.slice(start, start + EXCERPT)),
  );
  return make("li", {}, link);
}

function drag(event) {
  if (byId("drop").hidden) return;
  event.preventDefault();
  byId("drop").classList.toggle("over", event.type === "dragover");
  if (event.type === "drop") upload([...event.dataTransfer.files]);
}

async function upload(files) {
  const refused = [];
  search("");
  for (const [index, file] of files.entries()) {
    const body = new FormData();
    body.append("file", file);
    try {
      const job = await (await request("v1/jobs", { method: "POST", body })).json();
      own = [job.id, ...own].slice(0, MOST_UPLOADS);
      sessionStorage.setItem("uploads", JSON.stringify(own));
      if (index === refused.length) awaited = job.id;
      narrow({ status: "", code: "" });
    } catch (error) {
      refused.push(`${file.name}: ${error.message}`);
      complain(new Error(refused.join("\n")));
    }
  }
}

export function complain(error) {
  if (error.name === "AbortError") return;
  Object.assign(byId("trouble"), { textContent: error.message, hidden: false });
}
