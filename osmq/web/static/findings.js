// The Findings tab: the filtered list and the selected finding.

import { requestApi } from "./api.js";
import { createButton, createElement, createPlaceholder, getElement, showToast } from "./dom.js";
import { downloadExport } from "./editors.js";
import { FilterForm, buildFilterQuery } from "./filters.js";
import { buildFindingShapes, computeFindingBbox, renderEditorLinks, renderFindingReference, renderFindingSummary, renderTagDiffs, renderTagHistory } from "./finding-view.js";
import { formatCount, formatDate } from "./format.js";
import { AccordionList } from "./list.js";
import { ReviewActions } from "./review-actions.js";
import { addHistoryEntry, getUrlState, setUrlState } from "./url-state.js";

const PAGE_SIZE = 100;

/** Responses can arrive out of order, so this keeps the later review. @param {Finding} item @param {Finding} finding */
const mergeFinding = (item, finding) => Object.assign(item, finding, item.review_id > finding.review_id && { ...item });

export class FindingsPanel {
  #loadCount = 0;
  #hasNextPage = false;
  #query = new URLSearchParams();

  /** @param {Region} region @param {import("./map.js").MapView} mapView */
  constructor(region, mapView) {
    const listElement = getElement("finding-list");
    const actions = new ReviewActions(this);
    this.region = region;
    this.mapView = mapView;
    this.actions = actions;
    this.filterForm = new FilterForm(region, mapView, () => this.showPanel(false));
    /** @type {AccordionList<Finding>} */
    this.list = new AccordionList(listElement, {
      renderSummary: (item) => renderFindingSummary(region, item, actions.saves.renderBadge(item.finding_id)),
      renderNotice: (item) => actions.saves.renderFailure(item.finding_id),
      renderDetail: this.#renderDetail.bind(this),
      onRowClick: addHistoryEntry,
    });
    const focusInput = (name) => [...listElement.querySelectorAll("input")].find((input) => input.name === name)?.focus();
    /** @type {Shortcuts} */
    this.shortcuts = {
      j: () => this.selectNext(),
      k: () => this.list.moveSelection(-1),
      c: () => actions.submitVerdict("confirmed"),
      d: () => actions.submitVerdict("dismissed"),
      s: () => actions.submitVerdict("needs_survey"),
      e: () => actions.editInJosm(),
      u: () => actions.undoVerdict(),
      n: () => focusInput("note"),
      v: () => focusInput("corrected_value"),
      "/": () => this.filterForm.focusSearch(),
      escape: () => this.#closeFinding(),
    };
    getElement("downloads").append(...["fixes.osm", "survey.gpx"].map((name) => createButton(name, null, () => downloadExport(name), "link")));
    // On a small screen, the panel scrolls instead of the list.
    for (const element of [listElement, getElement("findings")]) {
      element.onscroll = () => element.scrollHeight - element.scrollTop < 2 * element.clientHeight && this.#loadNextPage();
    }
  }

  /** @param {boolean} shouldMoveMap */
  async showPanel(shouldMoveMap) {
    const loadNumber = ++this.#loadCount;
    const query = buildFilterQuery();
    this.filterForm.renderUrlState();
    this.mapView.reloadFindings(query);
    const findings = await requestApi(`findings?${query}&limit=${PAGE_SIZE}`).catch((error) => {
      if (loadNumber === this.#loadCount) {
        this.list.replaceItems([], createPlaceholder("The findings could not be loaded", error.message));
        getElement("count").textContent = "";
      }
      throw error;
    });
    if (loadNumber !== this.#loadCount) return;
    this.#query = query;
    this.#hasNextPage = findings.length === PAGE_SIZE;
    // A finding with an unsaved review stays in the list.
    const unsavedItems = this.list.items.filter(({ finding_id: findingId }) => this.actions.saves.hasSave(findingId));
    this.list.replaceItems(findings, this.#createEmptyPlaceholder());
    for (const item of unsavedItems) if (!this.findItem(item.finding_id)) this.list.prependItem({ ...item, isOutsidePages: true });
    this.list.element.scrollTop = 0;
    this.#updateCount();
    if (!getUrlState("finding")) return this.#closeFinding();
    await this.openFinding(getUrlState("finding"), shouldMoveMap).catch((error) => {
      this.#closeFinding();
      showToast(error.message, { isError: true });
    });
  }

  /** Selects a finding. One that is not in the loaded pages is added at the top. @param {string | number} findingId */
  async openFinding(findingId, shouldMoveMap = false) {
    let item = this.findItem(findingId);
    if (!item) {
      item = { ...(await requestApi(`findings/${encodeURIComponent(findingId)}`)), isOutsidePages: true };
      this.list.prependItem(item);
    }
    await this.list.selectItem(item, shouldMoveMap);
  }

  /** @param {string | number} findingId */
  findItem(findingId) {
    return this.list.items.find((item) => String(item.finding_id) === String(findingId));
  }

  /** Shows the current state of `findings` in their rows, the count and the map. @param {Finding[]} findings */
  updateFindings(findings) {
    for (const finding of findings) {
      const item = this.findItem(finding.finding_id);
      if (item) this.list.updateSummary(mergeFinding(item, finding));
    }
    this.mapView.reloadFindings(buildFilterQuery());
    this.#updateCount();
  }

  /** Returns false at the end of the list. */
  async selectNext() {
    if (this.list.moveSelection(1)) return true;
    await this.#loadNextPage();
    return this.list.moveSelection(1);
  }

  async #loadNextPage() {
    if (!this.#hasNextPage) return;
    this.#hasNextPage = false;
    const loadNumber = this.#loadCount;
    await this.actions.client.requestQueue.waitUntilIdle();
    // A reviewed finding stays in the list, but may no longer match the filter.
    const status = this.#query.get("status");
    const offset = this.list.items.filter((item) => !item.isOutsidePages && [item.status, "all"].includes(status)).length;
    const findings = await requestApi(`findings?${this.#query}&limit=${PAGE_SIZE}&offset=${offset}`).catch((error) => {
      this.#hasNextPage = true;
      throw error;
    });
    if (loadNumber !== this.#loadCount) return;
    for (const finding of findings) if (!this.findItem(finding.finding_id)) this.list.appendItem(finding);
    this.#hasNextPage = findings.length === PAGE_SIZE;
  }

  async #updateCount() {
    const query = this.#query;
    const { count } = await requestApi(`findings/count?${query}`);
    const noun = `${query.get("status").replace("all", "").replace("_", "-")} finding`.trim();
    if (query === this.#query) getElement("count").textContent = count ? `${formatCount(count, noun)}, by priority` : `No ${noun}s`;
  }

  #createEmptyPlaceholder() {
    const conditions = this.region.stages.map((state) => state.condition);
    const createHint = (command) => ["The findings appear here after ", createElement("code", command), "."];
    if (conditions.every((condition) => condition === "skipped")) {
      return createPlaceholder("Nothing is loaded yet", createHint("osmq run REGION.osm.pbf"));
    }
    if (!conditions.includes("done") && !this.#query.has("search")) {
      return createPlaceholder("The results are not up to date", createHint("osmq refresh"));
    }
    return createPlaceholder("No findings match", "Try another search, kind or status, a lower confidence, or a wider view.");
  }

  /** @param {Finding} item @param {boolean} shouldMoveMap @param {HTMLElement} container */
  async #renderDetail(item, shouldMoveMap, container) {
    setUrlState({ finding: item.finding_id });
    item.displayedReviewId = item.review_id;
    // Without a response, the fields of the list's row still suffice for a review.
    const finding = await requestApi(`findings/${item.finding_id}`).catch(() => null);
    if (!container.isConnected) return [];
    if (finding) this.list.updateSummary(mergeFinding(item, finding));
    item.displayedReviewId = item.review_id;
    this.mapView.highlightShapes(buildFindingShapes(item), shouldMoveMap && computeFindingBbox(item));
    return [
      createElement("p.reason", item.reason),
      renderTagHistory(item),
      renderTagDiffs(item.edits),
      item.reviewer && createElement("p.muted", `Last reviewed by ${item.reviewer} on ${formatDate(item.reviewed_at)}.`),
      item.status !== "fixed" && this.actions.renderForm(item),
      item.links ? renderEditorLinks(item.links, this.shortcuts.e) : createElement("p.muted", "Its shape, tags and links could not be loaded."),
      renderFindingReference(this.region, item),
    ];
  }

  #closeFinding() {
    this.list.selectItem(null);
    this.mapView.highlightShapes([]);
    setUrlState({ finding: null });
  }
}
