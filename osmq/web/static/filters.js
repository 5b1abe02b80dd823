// The filters of the findings list. The URL holds their state, and the form reflects it.

import { requestApi } from "./api.js";
import { getForm } from "./dom.js";
import { formatIdentifier, formatPercent } from "./format.js";
import { addHistoryEntry, getUrlState, setUrlState } from "./url-state.js";

const SEARCH_DELAY_MS = 250;

/** Returns the query of /api/findings. */
export function buildFilterQuery() {
  const query = new URLSearchParams({ status: getUrlState("status") ?? "open", min_confidence: getUrlState("confidence") ?? "0" });
  for (const name of ["kind", "search", "place", "bbox"]) if (getUrlState(name)) query.set(name, getUrlState(name));
  return query;
}

export class FilterForm {
  #form = getForm("filters");
  /** @type {{key: string, name: string, admin_level: number | null, bbox: Bbox}[]} */
  #places = [];
  #searchTimer = 0;

  /** @param {Region} region @param {import("./map.js").MapView} mapView @param {() => unknown} onChange */
  constructor(region, mapView, onChange) {
    const form = this.#form;
    this.mapView = mapView;
    this.onChange = onChange;
    form.kind.append(...region.kinds.map(({ kind }) => new Option(formatIdentifier(kind), kind)));
    form.status.prepend(...region.legends.status.classes.map(({ label, value }) => new Option(label, value)));
    form.confidence.oninput = () => (form.percent.value = formatPercent(form.confidence.value));
    for (const name of ["kind", "status", "confidence"]) {
      form[name].onchange = () => this.#applyChange({ [name]: form[name].value !== "0" && form[name].value });
    }
    form.place.onchange = () => this.selectPlace(form.place.value);
    form.inview.onchange = () => this.#applyChange({ bbox: form.inview.checked && mapView.getVisibleBbox(), place: null });
    form.search.oninput = () => {
      clearTimeout(this.#searchTimer);
      this.#searchTimer = setTimeout(() => this.#applySearch(), SEARCH_DELAY_MS);
    };
    form.search.onkeydown = (event) => event.key === "Enter" && !event.isComposing ? form.search.blur() : undefined;
    form.search.onblur = () => this.#applySearch();
    mapView.addUserMoveListener(() => {
      if (!form.inview.checked || !form.checkVisibility()) return;
      setUrlState({ bbox: mapView.getVisibleBbox() });
      onChange();
    });
    // The user may have typed while the page was loading.
    if (form.search.value.trim()) {
      addHistoryEntry();
      setUrlState({ search: form.search.value.trim() });
    }
    // Older addresses have the flag "inview" instead of a bbox.
    if (getUrlState("inview")) setUrlState({ inview: null, bbox: mapView.getVisibleBbox() });
  }

  async loadPlaces() {
    this.#places = await requestApi("places");
    const placesByName = Map.groupBy(this.#places, ({ name }) => name);
    const options = this.#places.map(({ key, name, admin_level: level }) =>
      new Option(placesByName.get(name).length > 1 ? `${name} (${level ? `level ${level}` : key})` : name, key));
    this.#form.place.replaceChildren(new Option("All", ""), ...options);
    this.#form.place.value = getUrlState("place") ?? "";
  }

  renderUrlState() {
    const form = this.#form;
    for (const [name, defaultValue] of Object.entries({ kind: "", status: "open", place: "", confidence: "0" })) {
      form[name].value = getUrlState(name) ?? defaultValue;
    }
    if (document.activeElement !== form.search) form.search.value = getUrlState("search") ?? "";
    form.inview.checked = Boolean(getUrlState("bbox"));
    form.confidence.oninput();
  }

  focusSearch() {
    this.#form.search.select();
  }

  /** @param {string} placeKey A key from /api/places, or "" for none. */
  selectPlace(placeKey) {
    this.#applyChange({ place: placeKey, bbox: null });
    const place = this.#places.find(({ key }) => key === placeKey);
    if (place) this.mapView.fitBounds(place.bbox);
  }

  #applySearch() {
    clearTimeout(this.#searchTimer);
    const [previousText, text] = [getUrlState("search") ?? "", this.#form.search.value.trim()];
    // Refining a search does not add a history entry.
    if (text !== previousText) this.#applyChange({ search: text }, !previousText || !text);
  }

  #applyChange(values, shouldAddHistoryEntry = true) {
    if (shouldAddHistoryEntry) addHistoryEntry();
    setUrlState({ ...values, finding: null });
    this.onChange();
  }
}
