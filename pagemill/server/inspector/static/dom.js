// Everything on the page is made here, from nodes and text. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const badge = (status, text = status) => make("span", { className: `badge ${status}` }, text);

// What is open lives in the address, so that Back, reload and a copied link all work.
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (where) => `#${new URLSearchParams(where)}`;
