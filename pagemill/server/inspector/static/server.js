// Asks the server, with its key if it has one.

import { byId } from "./dom.js";

let unlocking = null;

export async function request(path, options = {}) {
  for (;;) {
    const key = sessionStorage.getItem("key");
    // A header holds bytes, and a key may hold any letter.
    const bytes = String.fromCharCode(...new TextEncoder().encode(key ?? ""));
    const headers = key ? { Authorization: `Bearer ${bytes}` } : {};
    const reply = await fetch(path, { ...options, headers }).catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The server does not answer.");
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) {
      const problem = await reply.json().catch(() => ({ message: reply.statusText }));
      throw new Error(problem.message);
    }
    await (unlocking ??= askForKey());
  }
}

export async function get(path, query = {}, signal = null) {
  const pairs = Object.entries(query).flatMap(([name, all]) => [all].flat().map((v) => [name, v]));
  return (await request(`inspect/${path}?${new URLSearchParams(pairs)}`, { signal })).json();
}

// Gives a signal for each new request, and drops the one before: a late reply must not win.
export function latestOnly() {
  let controller = null;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

function askForKey() {
  const dialog = byId("unlock");
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      sessionStorage.setItem("key", byId("key").value.trim());
      byId("key").value = "";
      unlocking = null;
      resolve();
    };
  });
}
