// Renders a finding's row and its details.

import { createButton, createDefinitionList, createElement, createSection, createSwatch } from "./dom.js";
import { formatCount, formatIdentifier, formatPercent } from "./format.js";
import { findKind, getLegendColor } from "./region.js";

// No legend has these hues.
const SELECTION_COLOR = "#e100ff";
const EVIDENCE_COLOR = "#7df9e1";
// These are rendered elsewhere, like all geometries, or are internal.
const HIDDEN_EVIDENCE_KEYS = new Set(["for_mappers", "edit_ids", "old_tags", "new_tags", "old_geometry", "new_geometry"]);
const MAX_LISTED_OBJECTS = 4;

/** @param {Region} region @param {Finding} finding */
const getFindingColor = (region, finding) => getLegendColor(region.legends.stage, findKind(region, finding.kind)?.stage);

/** @param {Finding} finding */
export const formatSubject = (finding) =>
  finding.name ?? (finding.osm_id ? `${formatIdentifier(finding.osm_type)} ${finding.osm_id}` : formatIdentifier(finding.kind));

/** @param {Edit} edit */
function formatEdit({ key, old_value: oldValue, new_value: newValue }) {
  if (oldValue === null) return `add ${key}=${newValue}`;
  return newValue === null ? `remove ${key}=${oldValue}` : `${key}: ${oldValue} → ${newValue}`;
}

/** @param {Region} region @param {Finding} finding @param {HTMLElement} [saveBadge] Replaces the status. */
export function renderFindingSummary(region, finding, saveBadge) {
  const changes = [...new Set(finding.edits.map(formatEdit))];
  const scoreTitle = `Confidence ${formatPercent(finding.confidence)}, impact ${formatPercent(finding.impact)}`;
  return [
    createElement("span.score", { title: scoreTitle }, formatPercent(finding.confidence)),
    createElement("span.title", { dir: "auto" }, formatSubject(finding)),
    saveBadge ?? (finding.status !== "open" && createStatusBadge(region, finding)),
    createElement("span.sub", createSwatch(getFindingColor(region, finding)), [formatIdentifier(finding.kind), ...changes].join(" · ")),
  ];
}

/** @param {Region} region @param {Finding} finding */
function createStatusBadge(region, { status, reviewer }) {
  const style = { background: `${getLegendColor(region.legends.status, status)}44` };
  return createElement("span.badge", { style, title: reviewer ? `Reviewed by ${reviewer}` : "" }, status.replace("_", " "));
}

/** Renders one diff for each group of objects that get the same tag changes. @param {Edit[]} edits */
export function renderTagDiffs(edits) {
  const editsByObject = Map.groupBy(edits, (edit) => `${edit.osm_type} ${edit.osm_id}`);
  const objectsByChange = Map.groupBy(editsByObject.keys(), (object) => editsByObject.get(object).map(formatEdit).join("\n"));
  return [...objectsByChange.values()].map((objects) => {
    const unlistedCount = objects.length - MAX_LISTED_OBJECTS;
    const caption = objects.slice(0, MAX_LISTED_OBJECTS).join(", ") + (unlistedCount > 0 ? ` and ${formatCount(unlistedCount, "other")}` : "");
    const lines = editsByObject.get(objects[0]).map(({ key, old_value: oldValue, new_value: newValue }) => [
      oldValue !== null && createElement("del", `${key}=${oldValue}`),
      newValue !== null && createElement("ins", `${key}=${newValue}`),
    ]);
    return createElement("figure.diff", createElement("figcaption", caption), lines);
  });
}

/** Renders the tags before and after the edit that a finding questions, if there is one. @param {Finding} finding */
export function renderTagHistory({ evidence: { old_tags: oldTags, new_tags: newTags } }) {
  const keys = Object.keys({ ...oldTags, ...newTags }).toSorted();
  const createRow = (key) => createElement(oldTags?.[key] === newTags?.[key] ? "tr" : "tr.changed",
    [key, oldTags?.[key], newTags?.[key]].map((text) => createElement("td", { dir: "auto" }, text)));
  return keys.length > 0 && createElement("table.tag-history",
    createElement("tr", ["Key", "Before", "After"].map((title) => createElement("th", title))), keys.map(createRow));
}

/** Returns the box around the finding and the geometries in its evidence. @param {Finding} finding @returns {Bbox | undefined} */
export function computeFindingBbox({ bbox, evidence }) {
  const coordinates = [bbox ?? [], Object.values(evidence).map((value) => value?.coordinates ?? [])].flat(Infinity);
  const [lons, lats] = [0, 1].map((axis) => coordinates.filter((_, index) => index % 2 === axis).toSorted((first, second) => first - second));
  return bbox && [lons[0], lats[0], lons.at(-1), lats.at(-1)];
}

/** Returns the evidence first, so that the finding is drawn over it. @param {Finding} finding @returns {Shape[]} */
export function buildFindingShapes({ objects = [], evidence, geometry, lon, lat }) {
  const objectShapes = objects.filter((object) => !object.is_member).map(({ name, category, oneway, geometry: objectGeometry }) => ({
    geometry: objectGeometry, oneway, color: EVIDENCE_COLOR, width: objectGeometry.type === "Point" ? 7 : 3,
    label: [name, category].filter(Boolean).join(" · "),
  }));
  const lineShapes = Object.entries(evidence).filter(([, value]) => value?.coordinates)
    .map(([name, value]) => ({ geometry: value, color: EVIDENCE_COLOR, width: 3, label: formatIdentifier(name.replace(/_line$/, "")), isDashed: name === "old_geometry" }));
  const arrowShapes = objects.filter((object) => object.is_member && object.oneway)
    .map((object) => ({ geometry: object.geometry, oneway: object.oneway, color: SELECTION_COLOR, width: 3 }));
  return [
    ...objectShapes, ...lineShapes, ...arrowShapes,
    { geometry, color: SELECTION_COLOR, width: geometry?.type.endsWith("Polygon") ? 3 : 6 },
    { geometry: { type: "Point", coordinates: [lon, lat] }, color: SELECTION_COLOR, width: 9 },
  ];
}

/** @param {Record<string, string>} links @param {() => unknown} onJosmClick */
export function renderEditorLinks(links, onJosmClick) {
  const createLink = (href, label) => href && createElement("a", { href, target: "_blank", rel: "noreferrer" }, label);
  return createElement("p.links",
    links.josm && createButton(links.josm_tags ? "Apply in JOSM" : "Open in JOSM", "E", onJosmClick),
    createLink(links.id, "Edit in iD"), createLink(links.osm, "osm.org"));
}

/** @param {Region} region @param {Finding} finding */
export function renderFindingReference(region, finding) {
  const kind = findKind(region, finding.kind);
  const evidence = Object.entries(finding.evidence).filter(([name, value]) => !HIDDEN_EVIDENCE_KEYS.has(name) && !value?.coordinates);
  const scores = ["priority", "confidence", "impact"].map((name) => [name, finding[name]]);
  const entries = [...evidence, ...scores].map(([name, value]) => [formatIdentifier(name), value]);
  return [
    createElement("details", { open: true }, createElement("summary", "Evidence"), createDefinitionList(entries)),
    finding.tags && createSection("Tags", createDefinitionList(Object.entries(finding.tags).toSorted())),
    kind && createSection("What it means, and how to fix it", createElement("p", kind.meaning), createElement("p", kind.remedy)),
  ];
}
