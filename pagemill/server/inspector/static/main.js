// Opens what the address names, and listens to the keyboard.

import { markCurrent, startCatalog } from "./catalog.js";
import { badge, byId, counted, linkTo, make, place } from "./dom.js";
import { ITEMS, NOTHING, regionsOfDocument } from "./items.js";
import { get, latestOnly } from "./server.js";
import { clearImage, focusItem, showImage, showItems, step } from "./canvas.js";

const [opening, imaging] = [latestOnly(), latestOnly()];
let open = null; // { doc, page, tab, about }

async function openPlace() {
  const signal = opening();
  const { doc, chunk, q = "", ...wanted } = place();
  markCurrent();
  if (!doc) return close();
  const path = `documents/${encodeURIComponent(doc)}`;
  const about = await get(path, {}, signal);
  const hit = chunk && (await get(`${path}/chunks/${Number(chunk)}`, { q }, signal));
  const page = within(hit ? hit.page : wanted.page, about.pages);
  const tab = Object.hasOwn(ITEMS, wanted.tab) ? wanted.tab : "result";
  const content = about.pages && (await get(`${path}/pages/${page}`, {}, signal));
  const before = open;
  open = { doc, page, tab, about };
  if (before?.doc !== doc || before.page !== page || before.about.source.state !== about.source.state) {
    showPage(`inspect/${path}/pages/${page}/image`);
  }
  showAbout();
  if (content) showContent(content);
  if (hit) focusItem(hit.block);
  else if (before && before.doc !== doc) byId("title").focus();
}

const hasImages = (about) => !["flow", "sheet"].includes(about.part_kind);

function showPage(imagePath) {
  const [signal, { failure, source, pages }] = [imaging(), open.about];
  clearImage();
  byId("notices").replaceChildren();
  if (failure) notice(`${failure.code}: ${failure.message}`);
  else if (!pages) notice("This document has no text of its own.");
  if (source.message) notice(source.message);
  byId("panes").classList.toggle("unpaged", !hasImages(open.about));
  if (!pages || !hasImages(open.about)) return;
  showImage(imagePath, signal).then((why) => why && why !== source.message && notice(why), complain);
}

function showAbout() {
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
  byId("pager").hidden = about.pages < (about.part_kind === "flow" ? 2 : 1);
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
  byId("about").hidden = byId("panes").hidden = true;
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
