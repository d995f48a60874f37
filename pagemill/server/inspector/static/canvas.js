// A page's boxes beside its items, each lighting the other.

import { byId, make } from "./dom.js";
import { request } from "./server.js";

let shown = [];
let chosen = -1;

export function showItems(items, page, extra) {
  byId("canvas").style.aspectRatio = `${page.width || 3} / ${page.height || 4}`;
  chosen = -1;
  const sharing = Map.groupBy(items, (item) => String(item.boxes));
  shown = items.map((item, index) => {
    const element = make("article", { className: `item ${item.kind}`, tabIndex: 0 }, ...item.parts);
    element.classList.toggle("unseen", Boolean(item.hidden));
    const frames = item.boxes.map((box) => frame(strip(box, sharing.get(String(item.boxes)), item), item));
    for (const each of [element, ...frames]) {
      each.onmouseenter = () => mark(index, "lit", true);
      each.onmouseleave = () => mark(index, "lit", false);
    }
    element.onfocus = () => choose(index);
    for (const each of frames) each.onclick = () => element.focus();
    return { ...item, element, frames };
  });
  byId("boxes").replaceChildren(...shown.flatMap((item) => item.frames));
  const flow = shown.flatMap((item) => [...(item.before ?? []), item.element, ...(item.after ?? [])]);
  byId("items").replaceChildren(...flow, ...extra);
  const kinds = [...new Set(items.map((item) => item.kind))].filter((k) => !["odd", "even"].includes(k));
  byId("legend").replaceChildren(...kinds.map((kind) => make("span", { className: kind }, kind.replace("_", " "))));
  byId("items").scrollTop = 0;
}

// Marks the blocks and rows of a search hit, and goes to the one that answers best.
export function showHit({ block, row, blocks, rows }) {
  for (const { id, element } of shown.filter((item) => blocks.includes(item.id))) {
    const held = new Set(rows[id]);
    const own = [...element.querySelectorAll("tr")].filter((each) => held.has(Number(each.dataset.row)));
    for (const each of own.length ? own : [element]) each.classList.add("hit");
  }
  const element = shown.find((item) => item.id === block)?.element;
  const best = element?.querySelector(`tr[data-row="${row}"]`);
  best?.classList.add("best");
  element?.focus({ preventScroll: true });
  const isTall = !best && element?.offsetHeight > byId("items").clientHeight;
  (best ?? element)?.scrollIntoView({ block: isTall ? "start" : "center" });
}

export function step(change) {
  shown[Math.max(0, Math.min(shown.length - 1, chosen + change))]?.element.focus();
}

export function clearImage() {
  URL.revokeObjectURL(byId("image").src);
  byId("image").hidden = true;
  byId("image").removeAttribute("src");
  byId("canvas").classList.remove("sketch");
  byId("left").scrollTop = 0;
}

// Without the page's own image, each box shows its text. Returns why, if so.
export async function showImage(path, signal) {
  try {
    const reply = await request(path, { signal });
    const blob = await reply.blob();
    signal.throwIfAborted();
    Object.assign(byId("image"), { src: URL.createObjectURL(blob), hidden: false });
    if (reply.headers.get("Pagemill-Shows") === "page") return null;
    byId("canvas").classList.add("sketch");
    return "A slide is shown as its pictures and its text in place, without its design.";
  } catch (error) {
    signal.throwIfAborted();
    byId("canvas").classList.add("sketch");
    return error.message;
  }
}

// The paragraphs of a slide's shape all have its box. Each gets a strip, so that it can be hit.
function strip([x0, y0, x1, y1], sharers, item) {
  const height = (y1 - y0) / sharers.length;
  const top = y0 + height * sharers.indexOf(item);
  return [x0, top, x1, top + height];
}

function frame([x0, y0, x1, y1], item) {
  const element = make("div", { className: `box ${item.kind}` }, make("span", { dir: "auto" }, item.text));
  const percent = (part) => `${100 * part}%`;
  Object.assign(element.style, {
    left: percent(x0),
    top: percent(y0),
    width: percent(x1 - x0),
    height: percent(y1 - y0),
    zIndex: Math.round(1000 * (1 - (x1 - x0) * (y1 - y0))), // a small box inside a large one can be hit
  });
  return element;
}

function choose(index) {
  mark(chosen, "chosen", false);
  mark((chosen = index), "chosen", true);
  shown[index].frames[0]?.scrollIntoView({ block: "nearest" });
}

function mark(index, name, on) {
  const item = shown[index];
  for (const each of item ? [item.element, ...item.frames] : []) each.classList.toggle(name, on);
}
