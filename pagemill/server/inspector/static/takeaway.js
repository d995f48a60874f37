// Downloads or copies a document. Both go through `request`, since a plain link cannot carry the key.

import { tell } from "./dialogs.js";
import { request } from "./server.js";
import { html, oneClick, useRef, useState, useWindowEvent } from "./view.js";

const FORMATS = { markdown: "Markdown", chunks: "Chunks", json: "JSON", html: "HTML" };
const KEPT_MS = 60_000; // for the browser to save a download

async function download(url) {
  const read = async (reply) => [await reply.blob(), reply.headers.get("Content-Disposition")];
  const [blob, disposition] = await request(url, { read });
  const name = decodeURIComponent(/filename\*=UTF-8''([^;]+)/i.exec(disposition)[1]);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
  return `Downloaded ${name}.`;
}

async function copy(url, label) {
  const text = request(url, { read: (reply) => reply.text() });
  try {
    // As a promise, since Safari allows a copy only while the click is being handled.
    const blob = text.then((own) => new Blob([own], { type: "text/plain" }));
    blob.catch(() => {});
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  } catch {
    copyWithoutClipboard(await text);
  }
  return `Copied as ${label}.`;
}

// A page on plain HTTP, but for loopback, has no `navigator.clipboard`.
function copyWithoutClipboard(text) {
  const fill = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
  addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  removeEventListener("copy", fill);
  if (!isCopied) throw new Error("The browser does not allow copying here. Download it instead.");
}

export function TakeAway({ path }) {
  const menu = useRef();
  const [isBusy, setBusy] = useState(false);
  const close = () => {
    if (menu.current.contains(document.activeElement)) menu.current.querySelector("summary").focus();
    menu.current.open = false;
  };
  useWindowEvent("click", (event) => menu.current.contains(event.target) || close());
  useWindowEvent("keydown", (event) => event.key === "Escape" && close());
  const take = (action, format) => oneClick(async () => {
    close();
    setBusy(true);
    tell(await action(`inspect/${path}/download?format=${format}`, FORMATS[format]).catch((error) => error.message));
    setBusy(false);
  });
  return html`
    <details id="take" ref=${menu}>
      <summary class="button">${isBusy ? "Preparing…" : "Download or copy"}</summary>
      <div class="menu">
        ${Object.entries(FORMATS).map(([format, label]) => html`
          <b>${label}</b>
          <button aria-label="Download ${label}" onClick=${take(download, format)}>Download</button>
          <button aria-label="Copy ${label}" onClick=${take(copy, format)}>Copy</button>
        `)}
      </div>
    </details>
  `;
}
