// Filters by metadata, path and format. They narrow both the list and the search.

import { FILTERS, go } from "./address.js";
import { useReply } from "./server.js";
import { Notice, html, useState } from "./view.js";

const TESTS = { "=": "is", any: "is any of", ">=": "≥", "<=": "≤", ">": ">", "<": "<" };
const LABELS = { where: "", any: "any: ", path: "in ", format: "format " };

const change = (name, values) => go({ [name]: [...new Set(values)], offset: null, k: null });

export function Filters({ place }) {
  const [isOpen, setOpen] = useState(false);
  const active = FILTERS.flatMap((name) => place[name].map((value) => [name, value]));
  return html`
    <section id="filters" aria-label="Filters">
      <button class="plain" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>Filters</button>
      ${active.map(([name, value]) => html`
        <button key=${name + value} class="badge filter" aria-label="Remove the filter ${LABELS[name]}${value}"
          onClick=${() => change(name, place[name].filter((other) => other !== value))}>${LABELS[name]}${value} ×</button>
      `)}
      ${isOpen && html`<${Choices} place=${place} />`}
    </section>
  `;
}

function Choices({ place }) {
  const { value: choices, error, retry } = useReply("choices");
  const [chosen, choose] = useState(null);
  if (error) return html`<${Notice} retry=${retry}>${error.message}<//>`;
  if (!choices) return html`<p class="faint">Loading…</p>`;
  const add = (name, value) => change(name, [...place[name], value]);
  const submitted = (action) => (event) => {
    event.preventDefault();
    const { value, test } = event.target.elements;
    if (value.value.trim()) action(value.value.trim(), test?.value);
    value.value = "";
  };
  const options = (values) => values.map((value) => html`<option value=${value}>${value}</option>`);
  const keys = new Map(choices.metadata);
  const key = chosen ?? [...keys.keys()][0];
  const addCondition = (value, test) => (test === "any" ? add("any", `${key}=${value}`) : add("where", key + test + value));
  return html`
    <div id="choices">
      <div role="group" aria-label="Formats">
        ${choices.formats.map((format) => {
          const isOn = place.format.includes(format);
          const toggled = isOn ? place.format.filter((other) => other !== format) : [...place.format, format];
          return html`<button class="badge" aria-pressed=${isOn} onClick=${() => change("format", toggled)}>${format}</button>`;
        })}
      </div>
      <form class="fields" onSubmit=${submitted((value) => add("path", value))}>
        <input name="value" list="folders" aria-label="Folder or glob" placeholder="Folder, or a glob: **/*2024*" />
        <datalist id="folders">${options(choices.folders)}</datalist>
        <button aria-label="Add the folder">Add</button>
      </form>
      ${keys.size > 0 && html`
        <form class="fields" onSubmit=${submitted(addCondition)}>
          <select aria-label="Metadata key" value=${key} onChange=${(event) => choose(event.target.value)}>${options([...keys.keys()])}</select>
          <select name="test" aria-label="Comparison">
            ${Object.entries(TESTS).map(([value, label]) => html`<option value=${value}>${label}</option>`)}
          </select>
          <input name="value" list="values" aria-label="Value" placeholder="Value" />
          <datalist id="values">${options(keys.get(key) ?? [])}</datalist>
          <button aria-label="Add the condition">Add</button>
        </form>
      `}
    </div>
  `;
}
