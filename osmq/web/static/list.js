// A list in which at most one item is expanded.

import { createElement, flattenChildren } from "./dom.js";

/** @template Item */
export class AccordionList {
  /** @type {Item[]} */
  items = [];
  /** @type {Item | null} */
  selectedItem = null;
  /** @type {Map<Item, HTMLElement>} */
  #rowByItem = new Map();

  /**
   * @param {HTMLElement} element
   * @param {object} callbacks
   * @param {(item: Item) => unknown[]} callbacks.renderSummary
   * @param {(item: Item) => unknown} callbacks.renderNotice Shown above the detail, and updated with the summary.
   * @param {(item: Item, shouldMoveMap: boolean, container: HTMLElement) => unknown[] | Promise<unknown[]>} callbacks.renderDetail
   * @param {() => void} [callbacks.onRowClick]
   */
  constructor(element, callbacks) {
    this.element = element;
    this.callbacks = callbacks;
    // The second click of a double click would reach the next item's button, which has moved under the pointer.
    element.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
  }

  /** Shows `placeholder` if there are no `items`. */
  replaceItems(items, placeholder) {
    this.items = [];
    this.selectedItem = null;
    this.#rowByItem.clear();
    this.element.replaceChildren(placeholder);
    for (const item of items) this.appendItem(item);
  }

  appendItem(item) {
    this.element.append(this.#createRow(item));
    this.items.push(item);
  }

  prependItem(item) {
    this.element.prepend(this.#createRow(item));
    this.items.unshift(item);
  }

  updateSummary(item) {
    const row = this.#rowByItem.get(item);
    row?.firstElementChild.replaceChildren(...flattenChildren(this.callbacks.renderSummary(item)));
    row?.querySelector(".notice")?.replaceChildren(...flattenChildren([this.callbacks.renderNotice(item)]));
  }

  async selectItem(item, shouldMoveMap = true) {
    const previousRow = this.#rowByItem.get(this.selectedItem);
    if (previousRow) {
      previousRow.firstElementChild.ariaExpanded = "false";
      previousRow.querySelector(".detail")?.remove();
    }
    this.selectedItem = item;
    const row = this.#rowByItem.get(item);
    if (!row) return;
    row.firstElementChild.ariaExpanded = "true";
    const container = row.appendChild(createElement("div.detail", createElement("div.notice", this.callbacks.renderNotice(item))));
    const content = await this.callbacks.renderDetail(item, shouldMoveMap, container);
    if (!container.isConnected) return;
    container.append(...flattenChildren(content));
    row.scrollIntoView({ block: row.offsetHeight > Math.min(this.element.clientHeight, this.element.parentElement.clientHeight) ? "start" : "nearest" });
  }

  /** Returns false if there is no item at that `offset` from the selected one. */
  moveSelection(offset) {
    const item = this.items[this.selectedItem ? this.items.indexOf(this.selectedItem) + offset : 0];
    if (item) this.selectItem(item);
    return Boolean(item);
  }

  #createRow(item) {
    if (!this.items.length) this.element.replaceChildren();
    const onclick = () => {
      if (item !== this.selectedItem) this.callbacks.onRowClick?.();
      return this.selectItem(item);
    };
    const properties = { type: "button", ariaExpanded: "false", onclick };
    const row = createElement("li", createElement("button.row", properties, this.callbacks.renderSummary(item)));
    this.#rowByItem.set(item, row);
    return row;
  }
}
