// Building the page. Names come from traces, so strings only ever become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @param {ParentNode} parent
 */
export function find(selector, kind, parent = document) {
  const node = parent.querySelector(selector);
  if (!(node instanceof kind)) throw new Error(`the page has no ${selector}`);
  return node;
}

/** @param {string} colour */
export function swatch(colour) {
  const node = element("span", { className: "swatch" });
  node.style.background = colour;
  return node;
}

/** @param {number} value */
export function grouped(value) {
  return value.toLocaleString("en");
}

/**
 * Reads what the command line put in the page, and shows its title.
 * @returns {unknown}
 */
export function openReport() {
  const data = JSON.parse(find("#data", HTMLScriptElement).text);
  document.title = `${data.title} · islesleep`;
  find("h1", HTMLElement).textContent = data.title;
  return data;
}
