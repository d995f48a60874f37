// The keyboard's shortcuts. Letters go by their place, so that they work while Hangul is on too.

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

// `actions` is by `event.key` or `event.code`.
export function useKeys(actions) {
  useWindowEvent("keydown", (event) => {
    const action = actions[event.key] ?? (event.shiftKey ? null : actions[event.code]);
    const isTaken = event.target.closest?.("input:not([type=file]), select, textarea, dialog");
    if (!action || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
}

// Scrolls the wide table that has the focus or is chosen, and says whether there was one.
export function scrollSideways(direction) {
  const holders = [
    document.activeElement.closest(".item, #sheets, #left"),
    document.querySelector(".item.chosen"),
    document.getElementById("items"),
  ];
  const wide = holders.find((each) => each && each.scrollWidth > each.clientWidth + 1);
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
