// The printable Overview tab: finding counts, and each stage's evaluation.

import { requestApi } from "./api.js";
import { createButton, createElement, createSection, createSwatch, getElement } from "./dom.js";
import { formatDate, formatIdentifier, formatNumber, formatPercent, formatValue } from "./format.js";
import { renderHonouredCharts } from "./honoured.js";
import { describeIncompleteResults, getLegendColor, getRegionName, getStageLabel } from "./region.js";

const INITIAL_DISTRICT_COUNT = 25;

const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);

function createTable(header, rows) {
  const isNumeric = header.map((_, index) => rows.some((row) => typeof row[index] === "number" || row[index]?.isNumeric));
  const createRow = (cellTag, cells) =>
    createElement("tr", cells.map((cell, index) =>
      createElement(isNumeric[index] ? `${cellTag}.numeric` : cellTag, cell instanceof Node ? cell : formatValue(cell))));
  return createElement("div.table", createElement("table",
    createElement("thead", createRow("th", header)), createElement("tbody", rows.map((row) => createRow("td", row)))));
}

function renderPrecision({ confirmed, fixed, dismissed }) {
  const decidedCount = confirmed + fixed + dismissed;
  const text = decidedCount ? `${formatPercent((confirmed + fixed) / decidedCount)} of ${formatNumber(decidedCount)}` : "–";
  return createElement("span", { isNumeric: true }, text);
}

export class Overview {
  /** @type {Shortcuts} */
  shortcuts = {};
  /** The legend classes of the statuses that the overview counts. @type {Legend["classes"]} */
  statuses = [];

  /** @param {Region} region @param {import("./activity.js").ActivityMonitor} monitor @param {(bbox: Bbox) => unknown} onDistrictClick */
  constructor(region, monitor, onDistrictClick) {
    this.region = region;
    this.monitor = monitor;
    this.onDistrictClick = onDistrictClick;
    addEventListener("beforeprint", () => {
      for (const section of getElement("overview").querySelectorAll("details")) section.open = true;
    });
  }

  async showPanel() {
    const [{ totals, kinds, districts, days, honoured, evaluations }, region] = await Promise.all([requestApi("overview"), requestApi("region")]);
    const hasResults = Boolean(region.refreshed_at) || kinds.length > 0;
    const findingsDate = region.refreshed_at ? `Findings computed on ${formatDate(region.refreshed_at)}. ` : "";
    const warning = hasResults ? describeIncompleteResults(region) : "No findings have been computed for this region yet.";
    this.statuses = region.legends.status.classes.filter(({ value }) => value in totals);
    const dataDate = region.data_date ? `Map data of ${formatDate(region.data_date)}. ` : "";
    const createTitledSection = (title, content) => createElement("section", createElement("h3", title), content);
    const dayRows = days.map((row) => [formatDate(row.day), row.new, row.fixed, row.open]);
    getElement("overview").replaceChildren(createElement("div.sheet",
      createElement("div.heading", createElement("h2", `Map quality: ${getRegionName(region)}`), createButton("Print", null, () => print())),
      createElement("p.muted", `${dataDate}${findingsDate}© OpenStreetMap contributors.`),
      warning && createElement("p.warning", warning),
      createElement("div.totals", this.statuses.map(({ value, label, colour }) =>
        createElement("div", createElement("strong", hasResults ? formatNumber(totals[value]) : "–"), createElement("span", createSwatch(colour), label)))),
      createTitledSection("By kind", this.#renderKinds(kinds)),
      hasResults && createTitledSection("By district", this.#renderDistricts(districts)),
      days.length > 1 && createTitledSection("Over time", createTable(["Day", "New", "Fixed", "Open afterwards"], dayRows)),
      honoured.length > 0 && createTitledSection("Whom the streets honour", renderHonouredCharts(honoured, getLegendColor(region.legends.stage, "etymology"))),
      createElement("h3", "Model quality in this region"),
      region.stages.map((state) => this.#renderEvaluation(state, evaluations.find(({ stage }) => stage === state.stage))),
    ));
  }

  #countFindings(row) {
    return sumValues(this.statuses.map(({ value }) => row[value]));
  }

  /** Each row has a name, a stacked bar, the counts by status and one more cell. */
  #createCountTable(rows, nameHeader, renderName, lastHeader, renderLastCell) {
    const maxCount = rows.reduce((maximum, row) => Math.max(maximum, this.#countFindings(row)), 1);
    const createBar = (row) => createElement("span.bar", this.statuses.map(({ value, colour }) =>
      createElement("i", { title: `${formatNumber(row[value])} ${value}`, style: { width: `${(100 * row[value]) / maxCount}%`, background: colour } })));
    return createTable(
      [nameHeader, "", ...this.statuses.map(({ label }) => label), lastHeader],
      rows.map((row) => [renderName(row), createBar(row), ...this.statuses.map(({ value }) => row[value]), renderLastCell(row)]),
    );
  }

  #renderKinds(kinds) {
    if (!kinds.length) return createElement("p.muted", "There are no findings yet.");
    return [
      this.#createCountTable(kinds, "Kind", (row) => formatIdentifier(row.kind), "Precision", renderPrecision),
      createElement("p.muted", "Precision is the fraction that is confirmed or fixed, among the findings that have a verdict or are fixed."),
    ];
  }

  #renderDistricts(districts) {
    if (!districts.length) return createElement("p.muted", "The map has no complete boundary, and too few named places to divide it.");
    const levels = [...Map.groupBy(districts, (row) => row.admin_level).values()];
    // The default level is the one that covers the most findings with more than one district.
    const scoreLevel = (rows) => (rows.length > 1 ? 1 + sumValues(rows.map((row) => this.#countFindings(row))) : 0);
    levels.sort((first, second) => scoreLevel(second) - scoreLevel(first) || second.length - first.length);
    const container = createElement("div");
    const renderName = (row) => createButton(row.name, null, () => this.onDistrictClick(row.bbox), "link");
    const formatTopKind = (row) => Object.entries(row.open_by_kind).toSorted((first, second) => second[1] - first[1]).map(([kind]) => formatIdentifier(kind))[0];
    const showRows = (rows, limit = INITIAL_DISTRICT_COUNT) => container.replaceChildren(
      this.#createCountTable(rows.slice(0, limit), "District", renderName, "Most frequent", formatTopKind),
      rows.length > limit ? createButton(`Show all ${formatNumber(rows.length)}`, null, () => showRows(rows, Infinity)) : "",
    );
    showRows(levels[0]);
    const formatLevel = ({ admin_level: level }) => (level === null ? "By the nearest named place" : `Administrative level ${level}`);
    const select = createElement("select", { ariaLabel: "Districts", onchange: (event) => showRows(levels[event.target.selectedIndex]) },
      levels.map((rows) => new Option(`${formatLevel(rows[0])} (${formatNumber(rows.length)})`)));
    return [select, container];
  }

  #renderEvaluation({ stage, condition, message }, evaluation) {
    const legend = this.region.legends.stage;
    const canEvaluate = condition === "done" || condition === "stale";
    const button = createButton(evaluation ? "Measure again" : "Measure", null, () => this.monitor.startJob("evaluate", stage));
    const title = createElement("h4", createSwatch(getLegendColor(legend, stage)), getStageLabel(this.region, stage));
    const heading = createElement("div.heading", title, canEvaluate && button);
    if (!evaluation) {
      const hint = "Not measured yet. Measuring scores the stage and its baselines on this region, and can take minutes.";
      return createElement("section.model", heading, createElement("p.muted", canEvaluate ? hint : formatIdentifier(message ?? condition)));
    }
    const { report, plot_names: plotNames, evaluated_at: evaluatedAt, is_stale: isStale } = evaluation;
    const [firstTable, ...otherTables] = report.tables.filter(({ rows }) => rows.length).map(({ title: caption, rows }) => {
      const columns = [...new Set(rows.flatMap(Object.keys))];
      return [createElement("p", caption), createTable(columns.map(formatIdentifier), rows.map((row) => columns.map((column) => row[column])))];
    });
    return createElement("section.model", heading,
      createElement("p.muted", `Measured on ${formatDate(evaluatedAt)}${isStale ? "; the results have changed since" : ""}.`),
      firstTable,
      createElement("div.plots", plotNames.map((name) =>
        createElement("img", { alt: `Plot: ${name}`, src: `api/plot?${new URLSearchParams({ stage, name })}` }))),
      report.notes.map((note) => createElement("p.muted", note)),
      otherTables.length > 0 && createSection("More figures", otherTables),
    );
  }
}
