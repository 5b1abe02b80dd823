// The style of the base map, which is rendered from the loaded data. It is pale, so that findings stand out.

const ATTRIBUTION = '<a href="https://www.openstreetmap.org/copyright" target="_blank">© OpenStreetMap contributors</a>';
const MAJOR_ROADS = ["motorway", "trunk", "primary"];
const MEDIUM_ROADS = ["secondary", "tertiary", "motorway_link", "trunk_link", "primary_link"];
const MINOR_ROADS = ["residential", "unclassified", "living_street", "road", "pedestrian", "secondary_link", "tertiary_link"];

const IS_DARK_MODE = matchMedia("(prefers-color-scheme: dark)").matches;
const ESRI_HOST = "server.arcgisonline.com";

const selectColor = (lightColor, darkColor) => (IS_DARK_MODE ? darkColor : lightColor);

export const ROUND_LINE_LAYOUT = /** @type {const} */ ({ "line-cap": "round", "line-join": "round" });
export const buildTileUrl = (layer, query = "") => `${new URL("tiles", location.href)}/${layer}/{z}/{x}/{y}${query}`;
/** @param {string} layer @returns {import("maplibre-gl").VectorSourceSpecification} */
export const buildTileSource = (layer) => ({ type: "vector", tiles: [buildTileUrl(layer)], maxzoom: 16, attribution: ATTRIBUTION });
/** @returns {any} */
export const interpolateByZoom = (...stops) => ["interpolate", ["exponential", 1.5], ["zoom"], ...stops];

const matchRoadRank = (major, medium, minor, other) =>
  ["match", ["get", "highway"], MAJOR_ROADS, major, MEDIUM_ROADS, medium, MINOR_ROADS, minor, other];
const buildRoadWidth = (casing) =>
  interpolateByZoom(
    7, 0.4 + casing,
    13, matchRoadRank(...[2.4, 1.8, 0.8, 0.2].map((width) => width + casing)),
    18, matchRoadRank(...[22, 18, 13, 6].map((width) => width + casing)),
  );
const ROAD_FILTER = ["in", ["get", "highway"], ["literal", [...MAJOR_ROADS, ...MEDIUM_ROADS, ...MINOR_ROADS, "service"]]];
const buildBaseLayer = (id, type, layer, properties) => ({ id, type, source: "base", "source-layer": layer, ...properties });

/** @param {Region} region @returns {any} */
export function buildBaseStyle({ tile_url: backgroundUrl, imagery_url: imageryUrl }) {
  const imageryHost = URL.parse(imageryUrl)?.host;
  const imageryCredit = `Imagery: ${imageryHost === ESRI_HOST ? "Esri and its suppliers" : imageryHost}`;
  const buildCoverLayer = (name, color, properties) =>
    buildBaseLayer(name, "fill", "areas", { filter: ["==", ["get", "cover"], name], paint: { "fill-color": color, ...properties } });
  return {
    version: 8,
    sources: {
      base: buildTileSource("base"),
      background: { type: "raster", tiles: [backgroundUrl], tileSize: 256, maxzoom: 19, attribution: ATTRIBUTION },
      imagery: { type: "raster", tiles: [imageryUrl], tileSize: 256, maxzoom: 19, attribution: imageryCredit },
    },
    layers: [
      { id: "outside", type: "background", paint: { "background-color": selectColor("#e4e7ea", "#14181c") } },
      buildBaseLayer("coverage", "fill", "coverage", { paint: { "fill-color": selectColor("#f5f4f0", "#1f252b") } }),
      buildCoverLayer("built", selectColor("#efede8", "#242b32")),
      buildCoverLayer("green", selectColor("#dde9d8", "#21302a")),
      buildCoverLayer("water", selectColor("#c6dceb", "#172c3d")),
      buildCoverLayer("building", selectColor("#e1ddd6", "#2d353d"), { "fill-outline-color": selectColor("#d3cec5", "#39424b") }),
      buildBaseLayer("lines", "line", "lines", {
        paint: {
          "line-color": ["match", ["get", "class"], "rail", selectColor("#c3c6cb", "#4a525a"), selectColor("#b5d1e4", "#24465f")],
          "line-width": ["match", ["get", "class"], "river", 1.8, 1],
        },
      }),
      buildBaseLayer("paths", "line", "highways", {
        filter: ["!", ROAD_FILTER],
        paint: { "line-color": selectColor("#c9c3b8", "#565e66"), "line-width": interpolateByZoom(13, 0.6, 18, 1.5), "line-dasharray": [3, 2] },
      }),
      buildBaseLayer("road-casings", "line", "highways", {
        filter: ROAD_FILTER,
        layout: ROUND_LINE_LAYOUT,
        paint: { "line-color": selectColor("#c8c5be", "#191e23"), "line-width": buildRoadWidth(1.4) },
      }),
      buildBaseLayer("road-fills", "line", "highways", {
        filter: ROAD_FILTER,
        layout: ROUND_LINE_LAYOUT,
        paint: { "line-color": ["match", ["get", "highway"], MAJOR_ROADS, selectColor("#fdf3d9", "#6b6753"), selectColor("#fff", "#4b555f")], "line-width": buildRoadWidth(0) },
      }),
      { id: "background", type: "raster", source: "background", layout: { visibility: "none" }, paint: { "raster-saturation": -0.5 } },
      { id: "imagery", type: "raster", source: "imagery", layout: { visibility: "none" } },
      buildBaseLayer("street-names", "symbol", "highways", {
        minzoom: 15,
        filter: ["has", "name"],
        layout: {
          "icon-image": ["concat", "street ", ["get", "name"]],
          "symbol-placement": "line",
          "symbol-spacing": 400,
          "icon-keep-upright": true,
          "icon-padding": 14,
        },
      }),
      buildBaseLayer("place-names", "symbol", "places", {
        layout: { "icon-image": ["concat", "place ", ["get", "name"]], "symbol-sort-key": ["get", "first_zoom"], "icon-padding": 8 },
      }),
    ],
  };
}

/** Renders a name as an image, because MapLibre's text rendering would need font files for every script. */
export function addLabelImage(map, id) {
  const isPlace = !id.startsWith("street ");
  const text = id.slice(id.indexOf(" ") + 1, 70);
  const font = `${isPlace ? "600 26px" : "22px"} system-ui, sans-serif`;
  const context = new OffscreenCanvas(1, 36).getContext("2d", { willReadFrequently: true });
  context.font = font;
  context.canvas.width = Math.ceil(context.measureText(text).width) + 10;
  Object.assign(context, { font, textBaseline: "middle", lineJoin: "round", lineWidth: 5 });
  Object.assign(context, { strokeStyle: selectColor("#ffffffd0", "#14181cd0"), fillStyle: isPlace ? selectColor("#4a5560", "#d3dae0") : selectColor("#666d75", "#b4bdc5") });
  context.strokeText(text, 5, 18);
  context.fillText(text, 5, 18);
  map.addImage(id, context.getImageData(0, 0, context.canvas.width, 36), { pixelRatio: 2 });
}
