// The view library, and the small parts that every view uses. Values in a template are always text.

import { useEffect, useLayoutEffect, useReducer, useRef } from "./vendor/hooks.mjs";
import htm from "./vendor/htm.mjs";
import { h } from "./vendor/preact.mjs";

export * from "./vendor/hooks.mjs";
export { render } from "./vendor/preact.mjs";
export const html = htm.bind(h);

export const digits = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${digits(count)} ${noun}${count === 1 ? "" : "s"}`;
export const classes = (...names) => names.filter(Boolean).join(" ");
export const isNarrow = () => matchMedia("(max-width: 900px)").matches;

// A value that lives outside the views. A view that calls `use` is drawn again when it changes.
export function store(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of listeners) listener();
    },
    use() {
      const [, redraw] = useReducer((count) => count + 1, 0);
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => listeners.delete(redraw);
      }, []);
      return value;
    },
  };
}

export function useWindowEvent(type, listener) {
  const latest = useRef();
  latest.current = listener;
  useLayoutEffect(() => {
    const call = (event) => latest.current(event);
    addEventListener(type, call);
    return () => removeEventListener(type, call);
  }, [type]);
}

// The second click of a double click lands on whatever has taken the first one's place.
export const oneClick = (action) => (event) => event.detail > 1 || action();

export const Badge = ({ kind, children }) => html`<span class="badge ${kind}">${children ?? kind}</span>`;

const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

export const Notice = ({ children, retry }) => html`
  <p class="notice">${typeof children === "string" ? withCode(children) : children}${retry && html` <button onClick=${retry}>Try again</button>`}</p>
`;

// Not `disabled`, which would drop the keyboard's focus at the last page.
export const Step = ({ label, can, go, children }) => html`
  <button class="step" aria-label=${label} title=${label} aria-disabled=${!can} onClick=${() => can && go()}>
    ${children}
  </button>
`;

export function Pager({ offset, size, total, noun, go }) {
  const last = Math.min(total, offset + size);
  if (total <= size) return html`<p class="pager"><span>${counted(total, noun)}</span></p>`;
  return html`
    <p class="pager">
      <${Step} label="Earlier ${noun}s" can=${offset > 0} go=${() => go(Math.max(0, offset - size))}>‹<//>
      <span>${digits(offset + 1)}–${digits(last)} of ${counted(total, noun)}</span>
      <${Step} label="Later ${noun}s" can=${last < total} go=${() => go(last)}>›<//>
    </p>
  `;
}

// Without `onClose`, it cannot be dismissed.
export function Dialog({ label, onClose, children }) {
  const dialog = useRef();
  useEffect(() => {
    const before = document.activeElement;
    dialog.current.showModal();
    return () => setTimeout(() => document.activeElement === document.body && before.focus());
  }, []);
  const closed = () => (onClose ? onClose() : dialog.current?.showModal());
  return html`<dialog ref=${dialog} aria-label=${label} onClose=${closed}><h2>${label}</h2>${children}</dialog>`;
}

export function withMarks(text, words = []) {
  if (!words.length) return text;
  const marked = new Set(words);
  return text.split(/([\p{L}\p{N}_]+)/u).map((part) => (marked.has(part) ? html`<mark>${part}</mark>` : part));
}
