// Opens what the address names, and listens to the keyboard.

import { markCurrent, startCatalog } from "./catalog.js";
import { badge, byId, counted, linkTo, make, place } from "./dom.js";
import { ITEMS, NOTHING, regionsOfDocument } from "./items.js";
import { showRelatives } from "./relatives.js";
import { get, latestOnly } from "./server.js";
import { clearImage, showHit, showImage, showItems, step } from "./canvas.js";

const [opening, imaging] = [latestOnly(), latestOnly()];
let open = null; // { doc, page, tab, about }

async function openPlace() {
  const signal = opening();
  const { doc, chunk, q = "", ...wanted } = place();
  markCurrent();
  if (!doc) return close();
  const path = `documents/${encodeURIComponent(doc)}`;
  document.body.ariaBusy = true;
  const about = await get(path, {}, signal);
  const hit = chunk && (await get(`${path}/chunks/${Number(chunk)}`, { q }, signal));
  const page = within(hit ? hit.page : wanted.page, about.pages);
  const tab = Object.hasOwn(ITEMS, wanted.tab) ? wanted.tab : "result";
  const content = about.pages && (await get(`${path}/pages/${page}`, {}, signal));
  const before = open;
  const children = before?.doc === doc ? before.children : await showRelatives(path, about.name);
  signal.throwIfAborted();
  document.body.ariaBusy = false;
  open = { doc, page, tab, about, children };
  if (before?.doc !== doc || before.page !== page || before.about.source.state !== about.source.state) {
    showPage(`inspect/${path}/pages/${page}/image`);
  }
  showAbout(hit);
  if (content) showContent(content);
  if (hit) showHit(hit);
  else if (before && before.doc !== doc) byId("title").focus();
}

function showPage(imagePath) {
  const [signal, { failure, source, pages, has_images }] = [imaging(), open.about];
  clearImage();
  byId("notices").replaceChildren();
  if (failure) notice(`${failure.code}: ${failure.message}`);
  else if (!pages && !open.children) notice("This document has no text of its own.");
  if (source.message) notice(source.message);
  byId("panes").classList.toggle("unpaged", !has_images);
  if (!pages || !has_images) return;
  showImage(imagePath, signal).then((why) => why && why !== source.message && notice(why), complain);
}

function showAbout(hit) {
  const { about, page } = open;
  document.title = `${about.name} · pagemill`;
  Object.assign(byId("title"), { textContent: about.name, title: about.source_uri });
  byId("summary").replaceChildren(badge(about.status), counted(about.chunks, "chunk"));
  Object.assign(byId("number"), { max: about.pages, value: page });
  byId("pages").textContent = `of ${about.pages.toLocaleString("en")}`;
  byId("previous").disabled = page <= 1;
  byId("next").disabled = page >= about.pages;
  byId("empty").hidden = true;
  byId("about").hidden = false;
  byId("panes").hidden = !about.pages;
  byId("pager").hidden = about.pages < (about.has_images ? 1 : 2);
  byId("cited").replaceChildren(...(hit?.location ? ["Hit at ", make("b", { dir: "auto" }, hit.location)] : []));
  byId("context").hidden = !byId("context").textContent;
  byId("tabs").lastElementChild.hidden = !about.has_images && !about.regions.length;
  showSheets();
}

function showSheets() {
  const { doc, page, tab, about } = open;
  const current = about.sheets.findLast((sheet) => sheet.page <= page);
  const links = about.sheets.map((sheet) => {
    const own = { href: linkTo({ doc, page: sheet.page, tab }), dir: "auto", ariaCurrent: sheet === current || null };
    return make("a", own, sheet.name, sheet.hidden && " (hidden)");
  });
  byId("sheets").replaceChildren(...links);
  byId("sheets").hidden = !links.length;
  byId("sheets").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function showContent(content) {
  const { doc, tab, about } = open;
  for (const button of byId("tabs").children) {
    const name = button.dataset.tab;
    button.ariaPressed = name === tab;
    button.dataset.count = name === "result" ? content.blocks.length : content[name].length;
  }
  const items = ITEMS[tab](content);
  showItems(items, content.page, [
    ...(items.length ? [] : [make("p", {}, NOTHING[tab])]),
    ...(tab === "regions" ? regionsOfDocument(doc, about.regions) : []),
  ]);
}

function close() {
  imaging();
  open = null;
  byId("notices").replaceChildren();
  document.body.ariaBusy = false;
  for (const id of ["about", "context", "inside", "panes"]) byId(id).hidden = true;
  byId("empty").hidden = false;
}

const within = (page, pages) => Math.max(1, Math.min(pages, Math.trunc(page) || 1));

function go(change) {
  if (!open?.about.pages) return;
  const where = { doc: open.doc, page: open.page, tab: open.tab, ...change };
  location.hash = linkTo({ ...where, page: within(where.page, open.about.pages) });
}

// From the address, which is ahead of the page while keys come faster than replies.
const turn = (change) => go({ page: within(place().page ?? open?.page, open?.about.pages) + change });

function notice(text) {
  byId("notices").append(make("p", { className: "notice" }, text));
}

function complain(error) {
  if (error.name === "AbortError") return;
  close();
  notice(error.message);
}

const KEYS = {
  "/": () => byId("query").select(),
  ArrowLeft: () => turn(-1),
  ArrowRight: () => turn(1),
};
// By their place on the keyboard, so that they work while Hangul is being typed too.
const KEY_PLACES = { KeyJ: () => step(1), KeyK: () => step(-1) };

addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur?.();
  const isTyping = event.target.matches?.("input:not([type=file])");
  const action = KEYS[event.key] ?? KEY_PLACES[event.code];
  if (!action || isTyping || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", () => openPlace().catch(complain));
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("number").onchange = (event) => go({ page: event.target.value });
for (const button of byId("tabs").children) button.onclick = () => go({ tab: button.dataset.tab });
startCatalog();
openPlace().catch(complain);
