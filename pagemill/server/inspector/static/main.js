// The whole page: the search box, the side with documents or hits, and the open document.

import { address, filtersOf, go, toDocument } from "./address.js";
import { Catalog } from "./catalog.js";
import { Confirmation, Message, Unlock, confirmed, dismiss, tell } from "./dialogs.js";
import { DocumentView } from "./document.js";
import { Filters } from "./filters.js";
import { Shortcuts } from "./keys.js";
import { discard, isUnsent, outbox } from "./outbox.js";
import { Hits, SearchBox, useSearch } from "./search.js";
import { access, reachable, setKey, useReply } from "./server.js";
import { Uploads } from "./uploads.js";
import { classes, counted, html, isNarrow, render, useEffect } from "./view.js";

const every = (catalog) => (catalog?.unfinished || catalog?.checking.length ? 700 : 2000);

function App() {
  const place = address.use();
  const { name, status, code, look, order, offset } = place;
  const wanted = { name, status, code, look, order, offset, ...filtersOf(place) };
  const catalog = useReply("documents", wanted, { every });
  const library = catalog.last;
  const search = useSearch(place, catalog.value);

  useEffect(() => {
    if (location.hash || isNarrow() || library?.takes_uploads || !library?.documents.length) return;
    const first = library.documents.find((row) => row.status !== "failed") ?? library.documents[0];
    go(toDocument(first.doc_id), { replace: true });
  }, [Boolean(library?.documents.length)]);

  const hint = library?.takes_uploads ? "Drop documents or a folder anywhere on this page." : "Choose a document.";
  return html`
    <header>
      <button id="skip" onClick=${() => document.querySelector("#items, #title")?.focus()}>Skip to the document</button>
      <h1>pagemill <span id="library" title=${library?.name}>${library?.name}</span></h1>
      <${SearchBox} place=${place} search=${search} />
      <${Shortcuts} />
      ${access.use().key && html`<button id="lock" onClick=${lock} title="Forget the key">Lock</button>`}
    </header>
    <div id="trouble" role="alert">
      ${!reachable.use() && html`<p class="notice">The server does not answer. This page goes on by itself when it does.</p>`}
    </div>
    <div id="columns" class=${classes(place.doc && "reading")}>
      <nav aria-label="Documents" tabindex="-1">
        ${library?.takes_uploads && html`<${Uploads} compact=${Boolean(place.q)} />`}
        ${(library || catalog.error) && html`<${Filters} place=${place} />`}
        ${place.q ? html`<${Hits} search=${search} library=${library} />`
                  : html`<${Catalog} place=${place} catalog=${catalog} />`}
      </nav>
      ${place.doc ? html`<${DocumentView} key=${place.doc} place=${place} library=${library} />`
                  : html`<main><p id="empty">${library && hint}</p></main>`}
    </div>
    <${Unlock} /><${Confirmation} /><${Message} />
  `;
}

// Starting again drops all that the views hold, so nothing that the key opened stays on the page.
const start = () => render(html`<${App} key=${{}} />`, document.getElementById("app"));

function forget() {
  const unsent = outbox.get().filter(isUnsent).length;
  discard(() => true); // or they would go under the next key
  dismiss();
  if (unsent) tell(`Locked with ${counted(unsent, "file")} not sent.`);
  setKey(null);
  start();
}

const otherTabs = Object.assign(new BroadcastChannel("lock"), { onmessage: forget });

async function lock() {
  const text = "The files that are not sent yet stay on your machine.";
  if (outbox.get().some(isUnsent) && !(await confirmed("Stop sending and lock?", text, "Lock"))) return;
  otherTabs.postMessage(null);
  forget();
}

start();
