// The Overview's bar charts of osmq.honoured.

import { createElement } from "./dom.js";
import { formatIdentifier, formatNumber, formatPercent } from "./format.js";

const CAPTIONS = { sex: "By sex", field: "By field", century: "By century of birth" };
const ORDINAL_SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinalRules = new Intl.PluralRules("en", { type: "ordinal" });

function formatGroup({ grouping, value }) {
  if (grouping !== "century" || value === "unknown") return formatIdentifier(value);
  const century = Math.abs(Number(value));
  return `${century}${ORDINAL_SUFFIXES[ordinalRules.select(century)]}${Number(value) < 0 ? " BCE" : ""}`;
}

function renderChart(caption, rows, color) {
  const maxCount = Math.max(...rows.map((row) => row.streets));
  const renderRow = (row) => createElement("tr",
    createElement("th", { scope: "row" }, formatGroup(row)),
    createElement("td", createElement("span.bar", createElement("i", { style: { width: `${(100 * row.streets) / maxCount}%`, background: color } }))),
    createElement("td.numeric", formatNumber(row.streets)),
    createElement("td.numeric.muted", formatPercent(row.share)));
  return createElement("table", createElement("caption", caption), createElement("tbody", rows.map(renderRow)));
}

/** `rows` are those of osmq.honoured, in the order of their bars. */
export function renderHonouredCharts(rows, color) {
  const rowsByGrouping = Map.groupBy(rows, (row) => row.grouping);
  const streetCount = Math.round(rows[0].streets / rows[0].share);
  return [
    createElement("p.muted",
      `Streets with a known person: ${formatNumber(streetCount)}, from tags, reviews, Wikidata and the model's links. `,
      "Persons who are not loaded are missing, and one street can be in several groups."),
    createElement("div.charts", Object.entries(CAPTIONS).map(([grouping, caption]) => renderChart(caption, rowsByGrouping.get(grouping), color))),
  ];
}
