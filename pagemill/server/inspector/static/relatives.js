// A document's container, and the documents inside it.

import { complain, documentLink } from "./catalog.js";
import { byId, counted, linkTo, make } from "./dom.js";
import { get, latestOnly } from "./server.js";

const ROWS = 100;
const listing = latestOnly();

// Returns how many documents are inside.
export async function showRelatives(path, name, offset = 0) {
  const { parent, total, children } = await get(`${path}/relatives`, { offset }, listing());
  const link = parent && make("a", { href: linkTo({ doc: parent.doc_id }), dir: "auto" }, parent.relative_path);
  byId("parent").replaceChildren(...(link ? ["Inside ", link] : []));
  const within = (row) => ({ ...row, relative_path: row.relative_path.slice(name.length + 1) });
  byId("children").replaceChildren(...children.map((row) => make("li", {}, documentLink(within(row)))));
  const range = total > ROWS ? `${(offset + 1).toLocaleString("en")}–${(offset + children.length).toLocaleString("en")} of ` : "";
  byId("children-count").textContent = `${range}${counted(total, "document")} inside`;
  for (const [id, next] of [["earlier-children", offset - ROWS], ["later-children", offset + ROWS]]) {
    const onclick = () => showRelatives(path, name, next).catch(complain);
    Object.assign(byId(id), { hidden: total <= ROWS, disabled: next < 0 || next >= total, onclick });
  }
  byId("inside").hidden = !total;
  byId("children").scrollTop = 0;
  return total;
}
