// Builds elements, and shows notifications.

import { formatValue } from "./format.js";

/** @param {string} id */
export const getElement = (id) => document.getElementById(id);
/** @param {string} id */
export const getForm = (id) => /** @type {HTMLFormElement} */ (getElement(id));

/**
 * createElement("p.note", {title}, ...children). Strings become text nodes, so data is never parsed as markup.
 * @param {string} selector
 */
export function createElement(selector, ...children) {
  const [tagName, ...classNames] = selector.split(".");
  const element = document.createElement(tagName);
  element.classList.add(...classNames);
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  element.append(...flattenChildren(children));
  return element;
}

/** Flattens nested arrays, and drops null, undefined, false and empty strings. */
export const flattenChildren = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const createButton = (label, shortcutKey, onclick, className = "") =>
  createElement("button", { type: "button", onclick, className }, label, shortcutKey && createElement("kbd", shortcutKey));

export const createSwatch = (color) => createElement("i.swatch", { style: { background: color } });

export const createPlaceholder = (title, ...text) =>
  createElement("li.empty", createElement("strong", title), createElement("p", ...text));

export const createDefinitionList = (entries) =>
  createElement("dl", entries.map(([name, value]) => [
    createElement("dt", name),
    createElement("dd", { dir: "auto" }, formatValue(value)),
  ]));

export const createSection = (title, ...content) => createElement("details", createElement("summary", title), ...content);

let toastTimer;

/** @param {string} message */
export function showToast(message, { isError = false, actionButton = null } = {}) {
  const toast = getElement("toast");
  toast.replaceChildren(...flattenChildren([createElement("span", message), actionButton]));
  toast.className = isError ? "error" : "";
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 4000 + 60 * message.length);
}
