// The styles of the stages' layers and of the highlighted shapes.

import { ROUND_LINE_LAYOUT, interpolateByZoom } from "./basemap.js";
import { DEFAULT_COLOR, getLegendColor } from "./region.js";

const OUTLINE_COLOR = "#14232f";
const ARROW_SIZE_PX = 28;

/** @param {Legend} legend @returns {any} */
export function buildColorExpression(legend) {
  const value = ["get", legend.field];
  const classes = legend.classes.filter((legendClass) => legendClass.value !== null);
  const fallbackColor = getLegendColor(legend, null);
  if (!legend.is_ramp) {
    return ["match", ["to-string", value], ...classes.flatMap(({ value: values, colour }) => [values.split(","), colour]), fallbackColor];
  }
  // Tiles hold single precision, in which 0.15 can be slightly less than 0.15.
  const stops = classes.slice(1).flatMap(({ value: lowerBound, colour }) => [lowerBound - 1e-6, colour]);
  return ["case", ["has", legend.field], ["step", value, classes[0]?.colour ?? DEFAULT_COLOR, ...stops], fallbackColor];
}

/** @param {string} type @returns {any} */
export function buildLayerStyle(type, color) {
  if (type === "line") {
    return { type, layout: ROUND_LINE_LAYOUT, paint: { "line-color": color, "line-width": interpolateByZoom(8, 1.2, 13, 2, 18, 7) } };
  }
  if (type === "fill") return { type, paint: { "fill-color": color, "fill-opacity": 0.3, "fill-outline-color": "#fff" } };
  return { type, paint: { "circle-color": color, "circle-radius": 7, "circle-stroke-color": "#222", "circle-stroke-width": 1 } };
}

/** Adds the source "highlight", whose features have the properties of a Shape, and its layers. @param {import("maplibre-gl").Map} map */
export function addHighlightLayers(map) {
  const [color, width] = [["get", "color"], ["get", "width"]];
  const addLayer = (id, type, style) => map.addLayer({ id, type, source: "highlight", ...style });
  map.addSource("highlight", { type: "geojson", data: { type: "FeatureCollection", features: [] } });
  addLayer("highlight-fill", "fill", { filter: ["==", ["geometry-type"], "Polygon"], paint: { "fill-color": color, "fill-opacity": 0.25 } });
  addLayer("highlight-casing", "line", { layout: ROUND_LINE_LAYOUT, paint: { "line-color": OUTLINE_COLOR, "line-width": ["+", width, 3] } });
  addLayer("highlight-line", "line", { filter: ["!", ["get", "isDashed"]], layout: ROUND_LINE_LAYOUT, paint: { "line-color": color, "line-width": width } });
  addLayer("highlight-dashes", "line", { filter: ["get", "isDashed"], paint: { "line-color": color, "line-width": width, "line-dasharray": [2, 2] } });
  addLayer("highlight-point", "circle", {
    filter: ["==", ["geometry-type"], "Point"],
    paint: { "circle-radius": width, "circle-color": color, "circle-stroke-color": OUTLINE_COLOR, "circle-stroke-width": ["/", width, 3] },
  });
  map.addImage("arrow", drawArrow(), { pixelRatio: 2 });
  addLayer("highlight-arrows", "symbol", {
    filter: ["!=", ["get", "oneway"], 0],
    layout: {
      "icon-image": "arrow", "symbol-placement": "line", "symbol-spacing": 50, "icon-allow-overlap": true, "icon-ignore-placement": true,
      "icon-rotate": ["case", ["<", ["get", "oneway"], 0], 180, 0],
    },
  });
  addLayer("highlight-labels", "symbol", {
    filter: ["!=", ["get", "label"], ""],
    layout: { "icon-image": ["concat", "evidence ", ["get", "label"]], "icon-offset": [0, -16] },
  });
}

/** Returns an arrowhead that points right, which is along the line. */
function drawArrow() {
  const context = new OffscreenCanvas(ARROW_SIZE_PX, ARROW_SIZE_PX).getContext("2d", { willReadFrequently: true });
  const path = new Path2D("M3 3 L26 14 L3 25 L8 14 Z");
  Object.assign(context, { fillStyle: "#fff", strokeStyle: OUTLINE_COLOR, lineWidth: 2.5, lineJoin: "round" });
  context.fill(path);
  context.stroke(path);
  return context.getImageData(0, 0, ARROW_SIZE_PX, ARROW_SIZE_PX);
}
