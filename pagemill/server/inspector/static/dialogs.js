// What the page asks of its reader, or tells in passing.

import { access, setKey } from "./server.js";
import { Dialog, html, oneClick, store, useLayoutEffect } from "./view.js";

const MESSAGE_MS = 6000;

const question = store(null);
const message = store(null);

export const tell = (text) => message.set({ text });

export const dismiss = () => (question.set(null), message.set(null));

export const confirmed = (title, text, verb) => new Promise((resolve) => question.set({ title, text, verb, resolve }));

export function Message() {
  const shown = message.use();
  useLayoutEffect(() => {
    const timer = shown && setTimeout(() => message.set(null), MESSAGE_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return html`<div id="message" role="status">${shown && html`<p>${shown.text}</p>`}</div>`;
}

export function Confirmation() {
  const asked = question.use();
  const answer = (yes) => (question.set(null), asked.resolve(yes));
  return asked && html`
    <${Dialog} label=${asked.title} onClose=${() => answer(false)}>
      <p dir="auto">${asked.text}</p>
      <p class="buttons">
        <button autofocus onClick=${oneClick(() => answer(false))}>Keep</button>
        <button class="danger" onClick=${oneClick(() => answer(true))}>${asked.verb}</button>
      </p>
    <//>
  `;
}

export function Unlock() {
  const { key, refused } = access.use();
  const submit = (event) => {
    event.preventDefault();
    const { given, remember } = event.target.elements;
    setKey(given.value.trim(), remember.checked);
  };
  return refused && html`
    <${Dialog} label="This server needs its key">
      <form onSubmit=${submit}>
        ${key && html`<p class="notice" role="alert">That key is wrong.</p>`}
        <input id="key" name="given" type="password" aria-label="Key" autocomplete="current-password" required />
        <p class="buttons">
          <label><input name="remember" type="checkbox" /> Remember it in this browser</label>
          <button class="primary">Use it</button>
        </p>
      </form>
    <//>
  `;
}
