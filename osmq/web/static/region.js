// Look-ups in the response of /api/region, which holds all that the stages declare.

export const DEFAULT_COLOR = "#8c939b";

export const findLegendClass = (legend, value) => legend.classes.find((legendClass) => legendClass.value === value);
export const getLegendColor = (legend, value) => findLegendClass(legend, value)?.colour ?? DEFAULT_COLOR;
export const getRegionName = (region) => region.sources?.join(", ") ?? region.database;
export const findKind = (region, kind) => region.kinds.find((declaration) => declaration.kind === kind);
export const findStageState = (region, stage) => region.stages.find((state) => state.stage === stage);
export const isStageSkipped = (region, stage) => findStageState(region, stage)?.condition === "skipped";

/** Sorts `items` by their `stage`, in the order in which the stages run. */
export function sortByStage(region, items) {
  const getIndex = (item) => region.stages.indexOf(findStageState(region, item.stage));
  return items.toSorted((first, second) => getIndex(first) - getIndex(second));
}

/** @param {Region} region @param {string} stage */
export const getStageLabel = (region, stage) => findLegendClass(region.legends.stage, stage)?.label ?? stage;

/** Names the stages that are stale or have failed. It returns "" if there is none. @param {Region} region */
export function describeIncompleteResults(region) {
  return Object.entries({ stale: "Out of date or not computed yet", failed: "Failed, so missing or out of date" })
    .map(([condition, title]) => {
      const labels = region.stages.filter((state) => state.condition === condition).map(({ stage }) => getStageLabel(region, stage));
      return labels.length ? `${title}: ${labels.join(", ")}.` : "";
    })
    .join(" ")
    .trim();
}
