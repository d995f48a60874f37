// The documents inside an archive, a mailbox or a message.

import { DocumentLink } from "./catalog.js";
import { moveInList } from "./keys.js";
import { Pager, html } from "./view.js";

export function Children({ family: { own, children, total, offset, size }, go }) {
  return total > 0 && html`
    <section id="inside" aria-label="The documents inside">
      <div class="fields"><h3>Inside</h3><${Pager} offset=${offset} size=${size} total=${total} noun="document" go=${go} /></div>
      <ul id="children" class="rows" key=${offset} onKeyDown=${moveInList}>
        ${children.map((row) => html`
          <li key=${row.doc_id}><${DocumentLink} row=${row} name=${row.relative_path.slice(own.relative_path.length + 1)} /></li>
        `)}
      </ul>
    </section>
  `;
}
