// The tabs, the header and the keyboard shortcuts.

import { ActivityMonitor, fetchInitialState } from "./activity.js";
import { requestApi } from "./api.js";
import { getElement, showToast } from "./dom.js";
import { FindingsPanel } from "./findings.js";
import { formatDate } from "./format.js";
import { LabelPanel } from "./labels.js";
import { MapView } from "./map.js";
import { Overview } from "./overview.js";
import { getRegionName } from "./region.js";
import { deleteReviewerName, promptReviewerName, renderReviewerName } from "./storage.js";
import { addHistoryEntry, getUrlState, setUrlState } from "./url-state.js";

const ARROW_KEY_ALIASES = { arrowdown: "j", arrowup: "k" };
const REPEATABLE_KEYS = new Set(["j", "k"]);

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  showToast(event.reason.message, { isError: true });
  if (event.reason.constructor !== Error && !("status" in event.reason)) reportError(event.reason);
});
for (const form of document.forms) form.onsubmit = (event) => event.preventDefault();

const hasMapPosition = Boolean(getUrlState("map"));
const [activity, region] = await fetchInitialState();
const initialBbox = String(region.bbox);
const monitor = new ActivityMonitor(activity, region);
const mapView = new MapView(region);
const tabs = {
  findings: new FindingsPanel(region, mapView),
  label: new LabelPanel(region, mapView, monitor),
  overview: new Overview(region, monitor, (bbox) => navigateToTab("findings", false).then(() => mapView.fitBounds(bbox))),
};
const tabButtons = document.querySelector("nav").querySelectorAll("button");

const getTabName = () => (Object.hasOwn(tabs, getUrlState("tab")) ? getUrlState("tab") : "findings");

/** Shows the tab that the URL names. @param {boolean} shouldMoveMap @returns {Promise<void>} */
function showTab(shouldMoveMap) {
  const name = getTabName();
  for (const tabName of Object.keys(tabs)) getElement(tabName).hidden = tabName !== name;
  for (const button of tabButtons) button.ariaCurrent = button.dataset.tab === name ? "page" : null;
  mapView.highlightShapes([]);
  mapView.setFindingsVisible(name === "findings");
  return tabs[name].showPanel(shouldMoveMap);
}

/** @param {string} name @param {boolean} shouldMoveMap */
function navigateToTab(name, shouldMoveMap, urlState = {}) {
  addHistoryEntry();
  setUrlState({ tab: name !== "findings" && name, ...urlState });
  return showTab(shouldMoveMap);
}

/** Opens a clicked feature in its panel. Returns false if it has none. */
function openFeature(properties) {
  if ("finding_id" in properties) {
    addHistoryEntry();
    tabs.findings.openFinding(properties.finding_id);
    return true;
  }
  const queue = region.is_authenticated && region.label_queues.find(({ id_field: idField }) => idField in properties);
  if (!queue) return false;
  navigateToTab("label", false, { labelling: queue.stage }).then(() => tabs.label.openItem(properties[queue.id_field]));
  return true;
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const keyName = event.key.toLowerCase();
  if (target.closest("dialog")) return;
  if (target.matches(":is(select:open, input.text)")) {
    if (keyName === "escape") target.blur();
    return;
  }
  const shortcuts = { a: () => mapView.toggleImagery(), ...tabs[getTabName()].shortcuts };
  // The map, the menus and the slider handle the arrow keys themselves.
  const key = (!target.matches("canvas, input, select") && ARROW_KEY_ALIASES[keyName]) || keyName;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (!Object.hasOwn(shortcuts, key) || hasModifier || (event.repeat && !REPEATABLE_KEYS.has(key))) return;
  event.preventDefault();
  shortcuts[key]();
}

function renderHeader() {
  const regionName = getRegionName(region);
  document.title = `osmq: ${regionName}`;
  getElement("region").textContent = region.data_date ? `${regionName} · data of ${formatDate(region.data_date)}` : regionName;
  getElement("anonymous-notice").hidden = region.is_authenticated;
  getElement("sign-out").hidden = !region.is_authenticated;
  renderReviewerName();
}

mapView.onFeatureClick = openFeature;
monitor.onReviews = (findings) => (getTabName() === "overview" ? tabs.overview.showPanel() : tabs.findings.updateFindings(findings));
monitor.onResultsChange = async () => {
  // The base map and its menu depend on the loaded area.
  if (String(region.bbox) !== initialBbox && !tabs.findings.list.items.length) {
    setUrlState({ map: null });
    return location.reload();
  }
  renderHeader();
  mapView.reloadStageLayer();
  await Promise.all([showTab(false), tabs.findings.filterForm.loadPlaces()]);
};
addEventListener("keydown", handleKeyDown);
addEventListener("popstate", () => {
  mapView.reloadStageLayer();
  showTab(!getUrlState("map"));
});
for (const button of tabButtons) button.onclick = () => navigateToTab(button.dataset.tab, true);
getElement("reviewer").onclick = () => promptReviewerName();
getElement("sign-out").onclick = async () => {
  await requestApi("sign-out", {});
  deleteReviewerName();
  location.reload();
};

renderHeader();
monitor.runPollLoop();
tabs.findings.filterForm.loadPlaces();
showTab(!hasMapPosition || getTabName() === "label");
