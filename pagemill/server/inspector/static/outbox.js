// The files that wait to be sent. Each is tried until the server takes it, or refuses it for good.

import { access, headersFor, noteChange, pause, problemOf, randomId, reachable } from "./server.js";
import { store } from "./view.js";

const AT_ONCE = 2;
const RETRY_MS = 1000;
const STALL_MS = 60_000; // with no byte sent
const MOST_BREAKS = 5; // while the server answers others, as when a proxy cuts off a large file

// Each is { id, file, path, state, bytes, note, onTaken }; `state` is waiting, sending, sent or refused.
export const outbox = store([]);
export const isUnsent = ({ state }) => state === "waiting" || state === "sending";

const sending = new Map(); // an AbortController by id

function update(id, change) {
  outbox.set(outbox.get().map((entry) => (entry.id === id ? { ...entry, ...change } : entry)));
}

export function enqueue(files) {
  const kept = outbox.get().some(isUnsent) ? outbox.get() : outbox.get().filter(({ state }) => state !== "sent");
  outbox.set([...kept, ...files.map((given) => ({ ...given, id: randomId(), state: "waiting", bytes: 0 }))]);
  sendMore();
}

export function tryAgain(id) {
  update(id, { state: "waiting", note: null });
  sendMore();
}

export function discard(isDiscarded) {
  for (const { id } of outbox.get().filter(isDiscarded)) sending.get(id)?.abort();
  outbox.set(outbox.get().filter((entry) => !isDiscarded(entry)));
}

function sendMore() {
  for (const entry of outbox.get().filter(({ state }) => state === "waiting").slice(0, AT_ONCE - sending.size)) {
    sending.set(entry.id, new AbortController());
    update(entry.id, { state: "sending" });
    deliver(entry, sending.get(entry.id).signal).finally(() => (sending.delete(entry.id), sendMore()));
  }
}

async function deliver(entry, signal) {
  const refuse = (note) => update(entry.id, { state: "refused", note });
  for (let breaks = 0; !signal.aborted; ) {
    const { key } = access.get();
    const { status, response } = await post(entry, key, signal);
    if (signal.aborted) return;
    if (status === 202) {
      update(entry.id, { state: "sent", bytes: entry.file.size, note: null });
      entry.onTaken?.(response);
      return noteChange();
    }
    if (!status && !(await isReadable(entry.file))) return refuse("The file cannot be read. Has it been moved or changed?");
    const problem = problemOf(status, response, key);
    if (!problem.passes && ![429, 503].includes(status)) return refuse(problem.message);
    update(entry.id, { bytes: 0, note: problem.message });
    const wasAway = await untilWelcome(signal);
    breaks = problem.status || wasAway ? 0 : breaks + 1;
    if (breaks === MOST_BREAKS) return refuse("The connection broke each time. The file may be too large for this server.");
  }
}

// Waits until the list's polls get through again, and says whether that took more than one of them.
async function untilWelcome(signal) {
  noteChange();
  for (let waits = 0; !signal.aborted; waits++) {
    await pause(RETRY_MS, signal);
    if (reachable.get() && !access.get().refused) return waits > 0;
  }
}

// With XMLHttpRequest, since `fetch` does not tell how much is sent.
function post({ id, file, path }, key, signal) {
  const [request, form] = [new XMLHttpRequest(), new FormData()];
  form.append("path", path);
  form.append("file", file);
  request.open("POST", "v1/jobs");
  request.responseType = "json";
  for (const header of Object.entries({ ...headersFor(key), "Idempotency-Key": id })) request.setRequestHeader(...header);
  const abort = (signal.onabort = () => request.abort());
  let stall = setTimeout(abort, STALL_MS);
  request.upload.onprogress = ({ loaded, total }) => {
    clearTimeout(stall);
    stall = setTimeout(abort, STALL_MS);
    update(id, { bytes: (file.size * loaded) / total });
  };
  return new Promise((resolve) => {
    request.onloadend = () => (clearTimeout(stall), resolve(request));
    request.send(form);
  });
}

const isReadable = (file) => file.slice(0, 1).arrayBuffer().then(() => true, () => false);

addEventListener("beforeunload", (event) => outbox.get().some(isUnsent) && event.preventDefault());
