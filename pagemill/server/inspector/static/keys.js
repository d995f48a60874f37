// The keyboard's shortcuts.

import { Dialog, html, useState, useWindowEvent } from "./view.js";

const SCROLL_STEP = 80; // pixels
const SHORTCUTS = [
  [["/"], "Search"],
  [["n", "p"], "Next and previous hit"],
  [["↓", "↑"], "Move in the list of documents or hits"],
  [["j", "k"], "Next and previous block"],
  [["←", "→"], "Scroll a wide table; otherwise, turn the page"],
  [["[", "]"], "Turn the page"],
  [["Esc"], "Leave a text field"],
  [["?"], "Show these keys"],
];

// With Hangul or another script on, a key stands for the Latin letter in its place.
const nameOf = ({ key, code, shiftKey }) => (/^[!-~]$/.test(key) || shiftKey || !code?.startsWith("Key") ? key : code[3].toLowerCase());

export function useKeys(actions) {
  useWindowEvent("keydown", (event) => {
    const action = actions[nameOf(event)] ?? (event.shiftKey ? null : actions[event.key?.toLowerCase()]);
    const isTaken = event.target.closest?.("input:not([type=file]), select, textarea, dialog");
    if (!action || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
}

// Scrolls a wide table, and says whether there was one. One that is merely in sight counts only
// until its edge, so that the arrows can leaf through a document.
export function scrollSideways(direction) {
  const pane = document.getElementById("items");
  const isWide = (each) => each && each.scrollWidth > each.clientWidth + 1;
  const canMove = (each) => (direction < 0 ? each.scrollLeft > 0 : each.scrollLeft + each.clientWidth + 1 < each.scrollWidth);
  const isInSight = (each) => {
    const [own, sight] = [each, pane].map((element) => element.getBoundingClientRect());
    return own.bottom > sight.top && own.top < sight.bottom;
  };
  const holders = [document.activeElement.closest(".item, #sheets, #left"), document.querySelector(".item.chosen"), pane];
  const wide = holders.find(isWide) ?? [...document.querySelectorAll(".item")].find((each) => canMove(each) && isInSight(each));
  wide?.scrollBy({ left: direction * SCROLL_STEP });
  return Boolean(wide);
}

export function moveInList(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const row = event.target.closest("li");
  (step > 0 ? row.nextElementSibling : row.previousElementSibling)?.querySelector("a")?.focus();
}

export function Shortcuts() {
  const [isOpen, setOpen] = useState(false);
  useKeys({ "?": () => setOpen(true) });
  useWindowEvent("keydown", ({ key, target }) => key === "Escape" && target.matches?.("input:not(dialog *)") && target.blur());
  return html`
    <button id="keys" onClick=${() => setOpen(true)} aria-label="Keyboard shortcuts">
      <kbd>/</kbd> search <kbd>n</kbd> next hit <kbd>?</kbd> all keys
    </button>
    ${isOpen && html`
      <${Dialog} label="Keyboard shortcuts" onClose=${() => setOpen(false)}>
        <dl>
          ${SHORTCUTS.map(([keys, meaning]) => html`<dt>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${meaning}</dd>`)}
        </dl>
        <p class="buttons"><button onClick=${() => setOpen(false)}>Close</button></p>
      <//>
    `}
  `;
}
