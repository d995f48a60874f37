// Asks the server, and keeps asking while it does not answer.

import { queryString } from "./address.js";
import { store, useEffect, useRef, useState } from "./view.js";

const RETRY_MS = 1000;
const LEAST_MS = 200; // between polls
const HIDDEN_MS = 30_000; // between the polls of a tab that no one sees
const POLL_PATIENCE_MS = 30_000;

export const reachable = store(true);
export const access = store({ key: stored("sessionStorage", "key") ?? stored("localStorage", "key"), refused: false });

// Tells the polls of something that this tab did to the uploads, so that they follow at once.
let changes = 0;
export const noteChange = () => (changes++, dispatchEvent(new Event("uploadschange")));

export const randomId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

const owner = stored("localStorage", "owner") ?? randomId();
stored("localStorage", "owner", owner);

// Reads a value, or with a third argument writes it. A browser may forbid both.
function stored(area, name, value) {
  try {
    if (value === undefined) return window[area].getItem(name);
    return value === null ? window[area].removeItem(name) : window[area].setItem(name, value);
  } catch {
    return null;
  }
}

export function setKey(key, remember = false) {
  stored("sessionStorage", "key", key);
  stored("localStorage", "key", remember ? key : null);
  access.set({ key, refused: false });
}

export function headersFor(key) {
  // A header holds bytes, and a key may hold any letter.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key ?? ""));
  return { "Pagemill-Owner": owner, ...(key && { Authorization: `Bearer ${bytes}` }) };
}

export class Problem extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }

  // The page says these in one place, and the request is made again.
  get passes() {
    return this.status === 0 || this.status === 401;
  }
}

// Makes the Problem of a reply that is no success. Status 0 is no reply, or only a proxy's.
export function problemOf(status, body, key) {
  const isLost = !status || (!body?.code && status >= 502);
  reachable.set(!isLost);
  if (status === 401 && key === access.get().key && !access.get().refused) access.set({ key, refused: true });
  if (isLost) return new Problem(0, "unreachable", "The server does not answer.");
  return new Problem(status, body?.code, body?.message ?? `The server failed with status ${status}.`);
}

// `read` takes the reply's body, where the connection may break too.
export async function request(path, { method, signal, read = (reply) => reply.json() } = {}) {
  const { key } = access.get();
  let reply;
  try {
    reply = await fetch(path, { method, signal, headers: headersFor(key) });
    if (reply.ok) {
      reachable.set(true);
      return await read(reply);
    }
  } catch (error) {
    throw error.name === "AbortError" ? error : problemOf(0);
  }
  throw problemOf(reply.status, await reply.json().catch(() => null), key);
}

export function pause(ms, signal, ...events) {
  return new Promise((resolve) => {
    const over = new AbortController();
    const end = () => (over.abort(), clearTimeout(timer), resolve());
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end, { signal: over.signal });
    for (const type of ["online", "visibilitychange", ...events]) addEventListener(type, end, { signal: over.signal });
  });
}

// Gives the reply of a route under `inspect/`, or nothing while `path` is false. It asks again when
// `stamp` changes, and after `every(value)` ms. While a new route loads, `last` is the value before.
export function useReply(path, query = {}, { stamp, every, read } = {}) {
  const url = path && `inspect/${path}?${queryString(query)}`;
  const [reply, setReply] = useState({});
  const [attempt, setAttempt] = useState(0);
  const { key, refused } = access.use();
  const last = useRef();

  useEffect(() => {
    if (!url || refused) return;
    const leaving = new AbortController();
    (async ({ signal }) => {
      while (!signal.aborted) {
        const seen = changes;
        const patience = every ? AbortSignal.any([signal, AbortSignal.timeout(POLL_PATIENCE_MS)]) : signal;
        const got = await request(url, { signal: patience, read }).then((value) => ({ value }), (error) => ({ error }));
        if (signal.aborted) return;
        if (got.error?.passes) {
          await pause(RETRY_MS, signal);
          continue;
        }
        const next = { url, stamp, attempt, ...got };
        setReply((old) => (every && JSON.stringify(old) === JSON.stringify(next) ? old : next));
        if (!every) return;
        await pause(LEAST_MS, signal);
        if (seen === changes) await pause(document.hidden ? HIDDEN_MS : every(got.value), signal, "uploadschange");
      }
    })(leaving);
    return () => leaving.abort();
  }, [url, stamp, attempt, key, refused]);

  const { value, error } = reply.url === url ? reply : {};
  const loading = Boolean(url) && !(reply.url === url && reply.stamp === stamp && reply.attempt === attempt);
  last.current = url ? (value ?? last.current) : undefined;
  return { value, error, loading, attempt, last: last.current, retry: () => setAttempt((count) => count + 1) };
}
