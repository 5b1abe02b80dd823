// The Label tab: the items that the stages queue for labelling, undo and retraining.

import { TaskQueue, requestApi } from "./api.js";
import { createButton, createDefinitionList, createElement, createPlaceholder, createSwatch, getElement, getForm, showToast } from "./dom.js";
import { formatCount, formatPercent } from "./format.js";
import { AccordionList } from "./list.js";
import { findStageState, isStageSkipped, sortByStage } from "./region.js";
import { SaveTracker } from "./saves.js";
import { addHistoryEntry, getUrlState, setUrlState } from "./url-state.js";

const MAX_SHORTCUT_DIGIT = 9;
const RETRY_DELAY_MS = 2000;
const HTTP_CONFLICT = 409;

/** @typedef {Region["label_queues"][number]} Queue */
/** @typedef {{queue: Queue, id: number, key: string, label?: string | null, [field: string]: any}} LabelItem */

/** @param {Queue} queue @returns {LabelItem} */
const buildItem = (queue, row) => ({ ...row.display, queue, id: row[queue.id_field] });

/** Stores `label`, or deletes the stored one if it is null. It retries while a writer holds a lock. @param {LabelItem} item */
async function storeLabel({ queue, id, key }, label) {
  for (;;) {
    try {
      return await (label ? requestApi(`labels/${queue.stage}`, { labels: { [key]: label } }) : requestApi(`labels/${queue.stage}/${id}`, null, "DELETE"));
    } catch (error) {
      if (error.status !== HTTP_CONFLICT) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
}

export class LabelPanel {
  #requestQueue = new TaskQueue();
  #form = getForm("label-controls");
  /** The items that this page has labelled, by key. They stay in the list. @type {Map<string, LabelItem>} */
  #labeledItems = new Map();
  /** @type {{item: LabelItem, previousLabel: string | null}[]} */
  #undoStack = [];
  #saves = new SaveTracker((key) => this.list.updateSummary(this.#labeledItems.get(key)));

  /** @param {Region} region @param {import("./map.js").MapView} mapView @param {import("./activity.js").ActivityMonitor} monitor */
  constructor(region, mapView, monitor) {
    const form = this.#form;
    this.region = region;
    this.mapView = mapView;
    /** @type {Queue[]} */
    this.queues = sortByStage(region, region.label_queues);
    /** @type {AccordionList<LabelItem>} */
    this.list = new AccordionList(getElement("label-list"), {
      renderSummary: (item) => renderItemSummary(item, this.#saves.renderBadge(item.key)),
      renderNotice: (item) => this.#saves.renderFailure(item.key),
      renderDetail: this.#renderDetail.bind(this),
    });
    /** @type {Shortcuts} */
    this.shortcuts = { j: () => this.list.moveSelection(1), k: () => this.list.moveSelection(-1), u: () => this.#undoLabel() };
    for (let digit = 1; digit <= MAX_SHORTCUT_DIGIT; digit++) {
      this.shortcuts[digit] = () => this.#submitLabel(this.list.selectedItem?.queue.choices[digit - 1]?.label);
    }
    form.stage.append(...this.queues.map(({ title, stage }) => new Option(title, stage)));
    form.stage.onchange = () => {
      addHistoryEntry();
      setUrlState({ labelling: form.stage.value });
      return this.showPanel();
    };
    form.order.onchange = () => this.showPanel();
    form.retrain.onclick = () => this.#requestQueue.addTask(() => monitor.startJob("refresh", this.#getQueue().stage));
  }

  async showPanel(shouldMoveMap = true) {
    const queue = this.#getQueue();
    const { condition, message } = findStageState(this.region, queue.stage);
    this.#form.stage.value = queue.stage;
    this.#form.order.parentElement.hidden = queue.stage !== "reports";
    this.#form.retrain.disabled = condition === "skipped" || !this.region.is_authenticated;
    if (!this.region.is_authenticated) {
      this.list.replaceItems([], createPlaceholder("Labelling needs the token", "Open the address that osmq serve printed."));
      return;
    }
    const isByPriority = this.#isByPriority();
    const rows = await requestApi(isByPriority ? "reports/queue" : `labels/${queue.stage}`);
    if (queue !== this.#getQueue() || isByPriority !== this.#isByPriority()) return;
    const selectedKey = this.list.selectedItem?.key;
    const newItems = rows.map((row) => buildItem(queue, row)).filter(({ key }) => !this.#labeledItems.has(key));
    const items = [...this.#labeledItems.values().filter((item) => item.queue === queue), ...newItems];
    const hint = condition === "done" ? `Every ${queue.noun} has a label.` : `This stage is ${condition.replaceAll("_", " ")}: ${message}`;
    this.list.replaceItems(items, createPlaceholder("Nothing to label", hint));
    this.#updateCount();
    const item = items.find(({ key, label }) => key === selectedKey && !label) ?? newItems[0] ?? items.at(-1);
    if (item) await this.list.selectItem(item, shouldMoveMap);
    else this.mapView.highlightShapes([]);
  }

  /** Selects an item of the current stage. One that is not queued is added at the top. @param {number} itemId */
  async openItem(itemId) {
    const queue = this.#getQueue();
    const item = buildItem(queue, await requestApi(`labels/${queue.stage}/${itemId}`));
    const listedItem = this.list.items.find(({ key }) => key === item.key);
    if (!listedItem) this.list.prependItem(item);
    await this.list.selectItem(listedItem ?? item, false);
  }

  #getQueue() {
    const { queues, region } = this;
    return queues.find(({ stage }) => stage === getUrlState("labelling")) ?? queues.find(({ stage }) => !isStageSkipped(region, stage)) ?? queues[0];
  }

  #isByPriority() {
    return this.#getQueue().stage === "reports" && this.#form.order.value === "priority";
  }

  #updateCount() {
    const labelCount = this.list.items.filter(({ key, label }) => label && this.#labeledItems.has(key)).length;
    const orderCaption = this.#isByPriority() ? "Urgent reports come first, one per incident" : "The most informative come first";
    getElement("label-count").textContent = labelCount ? `${formatCount(labelCount, "label")} stored` : orderCaption;
  }

  /** @param {LabelItem} item @param {boolean} shouldMoveMap */
  #renderDetail(item, shouldMoveMap) {
    this.mapView.highlightShapes(item.shapes, shouldMoveMap && item.bbox);
    const captions = item.shapes.filter((shape) => shape.caption).map(({ color, caption }) => [createSwatch(color), caption]);
    const buttons = item.queue.choices.map(({ label, caption }, index) =>
      createButton(caption, index < MAX_SHORTCUT_DIGIT && String(index + 1), () => this.#submitLabel(label), label === item.label ? "primary" : ""));
    return [
      item.text && createElement("p.reason", { dir: "auto" }, item.text),
      captions.length > 0 && createElement("p.key", captions),
      createDefinitionList(item.facts.filter(([, value]) => value !== null)),
      createElement("div.choices", buttons),
    ];
  }

  /** @param {string} [label] */
  async #submitLabel(label) {
    const item = this.list.selectedItem;
    if (!item || !label) return;
    const undoEntry = { item, previousLabel: item.label ?? null };
    const savePromise = this.#saveLabel(item, label);
    this.#undoStack.push(undoEntry);
    const hasAdvanced = this.list.moveSelection(1);
    await savePromise.catch((error) => {
      this.#undoStack = this.#undoStack.filter((entry) => entry !== undoEntry);
      throw error;
    });
    showToast(`Labelled: ${label.replaceAll("_", " ")}`, { actionButton: createButton("Undo", "U", this.shortcuts.u) });
    if (!hasAdvanced) await this.showPanel();
  }

  async #undoLabel() {
    const entry = this.#undoStack.pop();
    if (!entry) return showToast("There is nothing to undo.");
    await this.#saveLabel(entry.item, entry.previousLabel);
    showToast(entry.previousLabel ? "Restored the previous label." : "Removed the label.");
    if (this.list.items.includes(entry.item)) await this.list.selectItem(entry.item);
  }

  /** @param {LabelItem} item @param {string | null} label */
  async #saveLabel(item, label) {
    this.#labeledItems.set(item.key, item);
    await this.#saves.trackSave(item.key, this.#requestQueue.addTask(() => storeLabel(item, label)), () => this.#saveLabel(item, label));
    this.list.updateSummary(Object.assign(item, { label }));
    this.#updateCount();
  }
}

/** @param {LabelItem} item @param {HTMLElement} [saveBadge] Replaces the label. */
function renderItemSummary({ queue, score, title, subtitle, label, predicted_label: predictedLabel }, saveBadge) {
  const prediction = queue.choices.find((choice) => choice.label === predictedLabel);
  return [
    createElement("span.score", score === null ? "–" : formatPercent(score)),
    createElement("span.title", { dir: "auto" }, title),
    saveBadge ?? (label && createElement("span.badge", label.replaceAll("_", " "))),
    createElement("span.sub", [prediction && `The model says: ${prediction.caption}`, subtitle].filter(Boolean).join(" · ")),
  ];
}
