// The map: a stage's layer with its legend, the findings, and the highlighted shapes.

import { requestApi } from "./api.js";
import { addLabelImage, buildBaseStyle, buildTileSource, buildTileUrl, interpolateByZoom } from "./basemap.js";
import { createDefinitionList, createElement, createSwatch, getElement, getForm } from "./dom.js";
import { formatIdentifier } from "./format.js";
import { snapToLine } from "./map-geometry.js";
import { addHighlightLayers, buildColorExpression, buildLayerStyle } from "./map-styles.js";
import { isStageSkipped, sortByStage } from "./region.js";
import { getUrlState, setUrlState } from "./url-state.js";

const CLICK_TOLERANCE_PX = 4;

const renderLegend = (title, classes) =>
  createElement("div.legend", createElement("strong", title), classes.map(({ colour, label }) => createElement("span", createSwatch(colour), label)));

export class MapView {
  /** Receives a clicked feature's properties. If it returns false, they are shown in a popup. @type {(properties: any) => boolean} */
  onFeatureClick = () => false;
  #reloadCount = 0;

  /** @param {Region} region */
  constructor(region) {
    this.region = region;
    this.form = getForm("layer-choice");
    const initialView = getUrlState("map") || !region.bbox ? {} : { bounds: region.bbox, fitBoundsOptions: { padding: 30 } };
    try {
      this.map = new maplibregl.Map({
        container: "map", style: buildBaseStyle(region), hash: "map", maxZoom: 20, dragRotate: false, maxPitch: 0,
        attributionControl: { compact: false }, ...initialView,
      });
    } catch {
      getElement("map").replaceChildren(createElement("div.empty",
        createElement("strong", "This browser cannot draw the map"), createElement("p", "It needs WebGL. The list still works.")));
      this.styleLoaded = new Promise(() => {});
      return;
    }
    const { map } = this;
    map.touchZoomRotate.disableRotation();
    map.addControl(new maplibregl.NavigationControl({ showCompass: false }), "top-left");
    map.addControl(new maplibregl.ScaleControl());
    map.on("styleimagemissing", ({ id }) => addLabelImage(map, id));
    for (const eventType of ["dataloading", "movestart", "idle"]) map.on(eventType, () => (getElement("map").ariaBusy = String(eventType !== "idle")));
    getElement("imagery").hidden = !region.imagery_url;
    getElement("imagery").onclick = () => this.toggleImagery();
    this.styleLoaded = Promise.resolve(map.once("style.load")).then(() => {
      addHighlightLayers(map);
      this.#initializeLayerMenu();
      map.on("click", (event) => this.#handleClick(event));
      map.on("mousemove", (event) => (map.getCanvas().style.cursor = this.#findFeatureAt(event.point) ? "pointer" : ""));
    });
  }

  /** Requests the tiles of the findings that have the kind, status and confidence of `query` again. @param {URLSearchParams} query */
  async reloadFindings(query) {
    await this.styleLoaded;
    const { map } = this;
    const tileQuery = new URLSearchParams([...query].filter(([name]) => ["kind", "status", "min_confidence"].includes(name)));
    const tiles = [buildTileUrl("findings", `?${tileQuery}&reload=${this.#reloadCount++}`)];
    if (map.getSource("findings")) {
      /** @type {import("maplibre-gl").VectorTileSource} */ (map.getSource("findings")).setTiles(tiles);
      return;
    }
    const buildRadius = (minRadius) => ["+", minRadius, ["*", 3, ["get", "priority"]]];
    map.addSource("findings", { ...buildTileSource("findings"), tiles });
    map.addLayer({
      id: "findings", type: "circle", source: "findings", "source-layer": "findings",
      layout: { "circle-sort-key": ["get", "priority"] },
      paint: {
        "circle-color": buildColorExpression(this.region.legends.stage),
        "circle-radius": interpolateByZoom(9, buildRadius(2), 16, buildRadius(5)),
        "circle-stroke-color": "#fff",
        "circle-stroke-width": 1.2,
      },
    }, "highlight-point");
  }

  async setFindingsVisible(isVisible) {
    await this.styleLoaded;
    if (this.map.getLayer("findings")) this.#setLayerVisible("findings", isVisible);
    getElement("layers").classList.toggle("without-findings", !isVisible);
  }

  async reloadStageLayer() {
    await this.styleLoaded;
    this.#applyLayerMenu();
  }

  /** With a `bbox`, the map moves there. @param {Shape[]} shapes @param {Bbox | false} [bbox] */
  async highlightShapes(shapes, bbox) {
    await this.styleLoaded;
    /** @type {GeoJSON.Feature[]} */
    const features = shapes
      .filter(({ geometry }) => geometry)
      .map(({ geometry, ...properties }) => ({ type: "Feature", geometry, properties: { label: "", oneway: 0, isDashed: false, ...properties } }));
    /** @type {import("maplibre-gl").GeoJSONSource} */ (this.map.getSource("highlight")).setData({ type: "FeatureCollection", features });
    if (bbox) this.fitBounds(bbox);
  }

  /** @param {Bbox} bbox */
  fitBounds(bbox) {
    const { clientWidth, clientHeight } = getElement("map");
    const options = { padding: Math.min(clientWidth, clientHeight) / 5, maxZoom: 17, duration: 400, linear: true };
    this.map?.resize().fitBounds(bbox, options);
  }

  /** Moves by the selection, the history or a resize have no original event. @param {() => void} listener */
  addUserMoveListener(listener) {
    this.map?.on("moveend", (event) => event.originalEvent && listener());
  }

  async toggleImagery() {
    await this.styleLoaded;
    setUrlState({ imagery: !getUrlState("imagery") && 1 });
    this.#applyLayerMenu();
  }

  /** Returns "west,south,east,north", or null if the view spans 180° or more. */
  getVisibleBbox() {
    const bounds = this.map?.getBounds();
    if (!bounds || bounds.getEast() - bounds.getWest() >= 180) return null;
    const corners = [bounds.getSouthWest().wrap(), bounds.getNorthEast().wrap()];
    return corners.flatMap((corner) => corner.toArray()).map((degrees) => degrees.toFixed(6)).join(",");
  }

  #initializeLayerMenu() {
    const { form, region } = this;
    for (const { legend, stage } of sortByStage(region, region.map_layers)) {
      const disabled = isStageSkipped(region, stage);
      const properties = { value: legend, disabled };
      form.layer.append(createElement("option", properties, region.legends[legend].title, disabled && " (no data)"));
    }
    form.background.checked = false;
    form.onchange = () => {
      setUrlState({ layer: form.layer.value });
      this.#applyLayerMenu();
    };
    getElement("layers").toggleAttribute("open", innerWidth > 800 && innerHeight > 500);
    this.#applyLayerMenu();
  }

  #applyLayerMenu() {
    const { map, form, region } = this;
    const layer = region.map_layers.find(({ legend }) => legend === getUrlState("layer"));
    const hasImagery = Boolean(getUrlState("imagery") && region.imagery_url);
    form.layer.value = layer?.legend ?? "";
    getElement("imagery").ariaPressed = String(hasImagery);
    this.popup?.remove();
    if (map.getLayer("stage")) map.removeLayer("stage").removeSource("stage");
    const stageClasses = region.legends.stage.classes
      .map((legendClass) => ({ ...legendClass, stage: legendClass.value }))
      .filter(({ stage }) => region.kinds.some((kind) => kind.stage === stage) && (region.collects_regions || !isStageSkipped(region, stage)));
    const legendElements = stageClasses.length
      ? [createElement("div.findings-legend", renderLegend(region.legends.stage.title, sortByStage(region, stageClasses)))]
      : [];
    if (layer) {
      const legend = region.legends[layer.legend];
      const style = buildLayerStyle(layer.layer_type, buildColorExpression(legend));
      const beforeLayerId = layer.layer_type === "circle" ? "highlight-fill" : "street-names";
      map.addSource("stage", buildTileSource(layer.tile_layer));
      map.addLayer({ id: "stage", source: "stage", "source-layer": layer.tile_layer, ...style }, beforeLayerId);
      legendElements.unshift(renderLegend(legend.title, legend.classes));
    }
    getElement("legends").replaceChildren(...legendElements);
    this.#setLayerVisible("imagery", hasImagery);
    this.#setLayerVisible("background", form.background.checked);
    for (const layerId of ["street-names", "place-names"]) this.#setLayerVisible(layerId, hasImagery || !form.background.checked);
  }

  #setLayerVisible(layerId, isVisible) {
    this.map.setLayoutProperty(layerId, "visibility", isVisible ? "visible" : "none");
  }

  #findFeatureAt({ x, y }) {
    const layers = ["findings", "stage"].filter((layerId) => this.map.getLayer(layerId));
    /** @type {[[number, number], [number, number]]} */
    const box = [[x - CLICK_TOLERANCE_PX, y - CLICK_TOLERANCE_PX], [x + CLICK_TOLERANCE_PX, y + CLICK_TOLERANCE_PX]];
    return this.map.queryRenderedFeatures(box, { layers })[0];
  }

  /** @param {import("maplibre-gl").MapMouseEvent} event */
  async #handleClick(event) {
    const feature = this.#findFeatureAt(event.point);
    if (!feature || this.onFeatureClick(feature.properties)) return;
    const position = snapToLine(this.map, feature.geometry, event.point);
    const { lng, lat } = position.wrap();
    // At low zoom levels, a tile merges lines and areas, and rounds their values.
    const properties = feature.layer.type === "circle" ? feature.properties : await requestApi(`features/${feature.sourceLayer}?lon=${lng}&lat=${lat}`);
    const content = createDefinitionList(Object.entries(properties).map(([name, value]) => [formatIdentifier(name), value]));
    this.popup = new maplibregl.Popup({ maxWidth: "320px" }).setLngLat(position).setDOMContent(content).addTo(this.map);
  }
}
