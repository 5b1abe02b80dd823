"""The district figures as one HTML file, with its maps and plots embedded and no script."""

import base64
import io
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import jinja2
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from shapely.plotting import patch_from_polygon

from osmq.db import Database, Row
from osmq.errors import OsmqError
from osmq.exports import fetch_provenance, open_export_snapshot
from osmq.stages.districts.listing import MODES, RATINGS, fetch_districts

_MODE_COLORS = {"car": "#333333", "bike": "#009e73", "foot": "#cc79a7"}


def write_html_report(db: Database, path: Path) -> int:
    """Return the number of districts."""
    with open_export_snapshot(db):
        if not (region := db.fetch_row("osmq_internal.region_quality")):
            raise OsmqError("there are no district figures yet. Run `osmq run REGION.osm.pbf` or `osmq refresh`.")
        districts, provenance = fetch_districts(db), fetch_provenance(db)
        shapes = db.execute_script("districts/list_report_shapes")
        history = sorted(db.fetch_rows("osmq.district_history", district_id=0), key=lambda row: row["data_date"])
        classes = db.fetch_rows("osmq_internal.legend_classes", legend="car_rating")
        rule = db.call_function("osmq_internal.get_rating_rule")
    colors = {row["value"] or "unknown": row["color"] for row in classes}
    figures = {
        "Ratings by district": _draw_maps([row for row in shapes if not row["is_cell"]], colors),
        "Ratings by square kilometre": _draw_maps([row for row in shapes if row["is_cell"]], colors),
        "Attributes that routing needs": _draw_attributes(region),
    }
    if len(history) > 1:
        figures["Completeness over time"] = _draw_trend(history)
    if region["road_km_by_year"]:
        figures["Today's roads, by when they were first mapped"] = _draw_growth(region["road_km_by_year"])
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{int(100 * share + 1e-6)}%"
    environment.filters["number"] = lambda value, digits=1: "–" if value is None else f"{value:,.{digits}f}"
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text("utf-8"))
    images = {title: _encode_figure(figure) for title, figure in figures.items()}
    context = {"region": region, "districts": districts, "rule": rule, "colors": colors, "images": images}
    html = template.render(**context, **provenance, title=db.connection.info.dbname, modes=MODES, ratings=RATINGS)
    path.write_text(html, "utf-8")
    return len(districts)


def _create_mode_axes(height: float) -> tuple[Figure, dict[str, Axes]]:
    figure = Figure(figsize=(11, height), layout="constrained")
    axes_by_mode = dict(zip(MODES, figure.subplots(1, len(MODES)), strict=True))
    for mode, axes in axes_by_mode.items():
        axes.set_title(mode.capitalize())
    return figure, axes_by_mode


def _draw_maps(rows: Sequence[Row], colors: dict[str, str]) -> Figure:
    figure, axes_by_mode = _create_mode_axes(3.8)
    polygons = shapely.orient_polygons(shapely.from_wkb(np.array([row["geom"] for row in rows], object)))
    patches = [patch_from_polygon(polygon) for polygon in polygons]
    for mode, axes in axes_by_mode.items():
        axes.set_axis_off()
        if rows:
            face_colors = [colors[row[f"{mode}_rating"]] for row in rows]
            line_width = 0.5 if len(rows) < 2000 else 0
            axes.add_collection(PatchCollection(patches, facecolors=face_colors, edgecolors="w", linewidths=line_width))
            axes.autoscale_view()
            axes.set_aspect(1 / np.cos(np.radians(np.mean(axes.get_ylim()))))
    return figure


def _draw_attributes(region: Row) -> Figure:
    figure, axes_by_mode = _create_mode_axes(2.6)
    for mode, axes in axes_by_mode.items():
        attributes = region[f"{mode}_attributes"] or {}
        for name, label, color in (("suggested_share", "With suggestions", "#b9d3ea"), ("share", "Tagged", "#1767ac")):
            axes.barh(list(attributes), [shares[name] for shares in attributes.values()], color=color, label=label)
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _draw_trend(history: Sequence[Row]) -> Figure:
    figure = Figure(figsize=(11, 3), layout="constrained")
    axes = figure.subplots()
    for mode, color in _MODE_COLORS.items():
        shares = np.array([row[f"{mode}_completeness"] for row in history], float)
        axes.plot([row["data_date"] for row in history], shares, "o-", color=color, label=mode)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure


def _draw_growth(km_by_year: dict[str, float]) -> Figure:
    figure = Figure(figsize=(11, 3), layout="constrained")
    axes = figure.subplots()
    years = [str(year) for year in range(int(min(km_by_year)), int(max(km_by_year)) + 1)]
    axes.bar(years, list(accumulate(km_by_year.get(year, 0) for year in years)), color="#1767ac")
    axes.set_ylabel("km")
    return figure


def _encode_figure(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=140)
    return base64.b64encode(buffer.getvalue()).decode()
