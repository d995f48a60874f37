// Takes files, shows them being sent, and cancels or removes an upload.

import { FILTERS, address, go, toDocument } from "./address.js";
import { confirmed, tell } from "./dialogs.js";
import { chosenFiles, droppedFiles } from "./dropped.js";
import { discard, enqueue, isUnsent, outbox, tryAgain } from "./outbox.js";
import { noteChange, request } from "./server.js";
import { classes, counted, digits, html, isNarrow, oneClick, useState, useWindowEvent } from "./view.js";

export const isUnfinished = ({ status }) => status === "queued" || status === "running";

function upload(files) {
  if (!files.length) return tell("There are no files in that.");
  const narrowing = [...FILTERS, "name", "status", "code", "look"];
  if (narrowing.some((name) => address.get()[name]?.length)) tell("The list is filtered, and may not show these uploads.");
  // The first one opens only where it takes the place of nothing.
  const onTaken = ({ id }) => address.get().doc || address.get().q || isNarrow() || go(toDocument(id));
  enqueue(files.map((file, index) => (index ? file : { ...file, onTaken })));
}

export function Uploads({ compact }) {
  const [isOver, setOver] = useState(false);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  useWindowEvent("dragover", (event) => hasFiles(event) && (event.preventDefault(), setOver(true)));
  useWindowEvent("dragleave", () => setOver(false));
  useWindowEvent("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setOver(false);
    const { files, unreadable } = await droppedFiles(event.dataTransfer);
    upload(files);
    if (unreadable.length) tell(`The browser could not open ${unreadable.join(", ")}.`);
  });
  const chosen = ({ target }) => {
    upload(chosenFiles(target.files));
    target.value = "";
  };
  return html`
    <div id="drop" class=${classes(isOver && "over", compact && "compact")}>
      <span>Drop documents or a folder here</span>
      <label class="button">Choose files<input id="files" type="file" multiple onChange=${chosen} /></label>
      <label class="button">Choose a folder<input id="folder" type="file" webkitdirectory onChange=${chosen} /></label>
    </div>
    <${Sending} />
  `;
}

function Sending() {
  const all = outbox.use();
  const inState = (wanted) => all.filter(({ state }) => state === wanted);
  const counting = all.filter(({ state }) => state !== "refused");
  // Each file counts for something, so that the bar moves with small ones too.
  const sum = (size) => counting.reduce((total, entry) => total + size(entry), 0);
  const [done, whole] = [sum(({ bytes, state }) => bytes + (state === "sent")), sum(({ file }) => file.size + 1)];
  const stop = async () => {
    const text = "The files that are not sent yet stay on your machine. Those that are sent stay in the list.";
    if (await confirmed("Stop sending?", text, "Stop sending")) discard(isUnsent);
  };
  return html`
    ${all.some(isUnsent) && html`
      <section id="sending" aria-label="Sending">
        <h2>Sent ${digits(inState("sent").length)} of ${counted(counting.length, "file")}<button onClick=${oneClick(stop)}>Stop</button></h2>
        <progress value=${done} max=${whole} aria-label="Bytes sent" />
        ${inState("sending").slice(0, 1).map(({ path, bytes, file, note }) => html`
          <small dir="auto">${Math.floor((100 * bytes) / (file.size || 1))}% of ${path}</small>
          <small>${note && `Will try again: ${note}`}</small>
        `)}
      </section>
    `}
    ${inState("refused").length > 0 && html`
      <section id="refused" class="notice" role="alert">
        <h2>
          ${counted(inState("refused").length, "file")} not sent
          <button onClick=${oneClick(() => discard(({ state }) => state === "refused"))}>Dismiss</button>
        </h2>
        ${inState("refused").map(({ id, path, note }) => html`
          <p key=${id}><b dir="auto">${path}</b>: ${note} <button class="plain" onClick=${oneClick(() => tryAgain(id))}>Try again</button></p>
        `)}
      </section>
    `}
  `;
}

// Cancel never erases a result, even from a stale list: the server sees to that. Remove asks first.
export function UploadAction({ row: { doc_id, relative_path, status } }) {
  const cancel = async () => {
    try {
      const job = await request(`v1/jobs/${doc_id}/cancel`, { method: "POST" });
      if (job.status !== "cancelled") tell(`${relative_path} was already finished, and is kept.`);
    } catch (error) {
      tell(`${relative_path} was not cancelled. ${error.message}`);
    }
    noteChange();
  };
  const ask = async () => {
    if (await confirmed("Remove this upload?", `${relative_path} and its result are erased from the server.`, "Remove")) remove([doc_id]);
  };
  const [verb, action] = isUnfinished({ status }) ? ["Cancel", cancel] : ["Remove", ask];
  return html`<button class="action" aria-label="${verb} ${relative_path}" onClick=${oneClick(action)}>${verb}</button>`;
}

export function RemoveAll() {
  const ask = async () => {
    const ids = (await request("v1/jobs")).filter((job) => !isUnfinished(job)).map((job) => job.id);
    const text = "All your finished uploads and their results are erased from the server, whatever the list is filtered by.";
    if (await confirmed(`Remove ${counted(ids.length, "upload")}?`, text, "Remove")) await remove(ids);
  };
  return html`<button class="plain" onClick=${oneClick(() => ask().catch((error) => tell(error.message)))}>Remove all finished uploads</button>`;
}

async function remove(ids) {
  for (const [index, id] of ids.entries()) {
    try {
      await request(`v1/jobs/${id}`, { method: "DELETE" });
    } catch (error) {
      if (error.status !== 404) {
        tell(`${counted(ids.length - index, "upload")} could not be removed. ${error.message}`);
        break;
      }
    }
    if (address.get().doc?.split(".")[0] === id) go(toDocument(null));
  }
  noteChange();
  document.querySelector("nav").focus({ preventScroll: true });
}
