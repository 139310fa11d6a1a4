// Making elements. Strings only ever become text.

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Partial<HTMLElementTagNameMap[T]>} own Its classes, or its properties.
 * @param {...(Node | string)} children
 */
export function h(tag, own = "", ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof own === "string" ? { className: own } : own).append(...children);
  return element;
}

/** @type {(tag: string, attributes: Record<string, string>, ...children: (Node | string)[]) => SVGElement} */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A drawing whose coordinates are fractions of its box. @param {...SVGElement} children */
export const sheet = (...children) => svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...children);

/** @type {(element: HTMLElement, point: Point) => HTMLElement} */
export function place(element, [x, y]) {
  Object.assign(element.style, { left: `${x * 100}%`, top: `${y * 100}%` });
  return element;
}

/** @type {(text: string, onclick: () => unknown, className?: string) => HTMLButtonElement} */
export const button = (text, onclick, className = "") => h("button", { type: "button", onclick, className }, text);

/** A list to pick one thing from. @type {(title: string, names: string[], pick: (name: string) => void) => HTMLElement} */
export function menu(title, names, pick) {
  const list = h("select", { ariaLabel: title, className: "menu", hidden: !names.length }, new Option(title, ""));
  list.append(...names.map((name) => new Option(name)));
  list.onchange = () => {
    pick(list.value);
    list.value = "";
  };
  return list;
}

/** Leaves alone text that is the same, which may be selected. @type {(element: Element, text: string) => void} */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

let timer = 0;

/** @param {string} text */
export function toast(text) {
  say($("toast"), text);
  clearTimeout(timer);
  timer = setTimeout(say, 2000 + 60 * text.length, $("toast"), "");
}
