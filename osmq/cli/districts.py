"""osmq districts."""

import textwrap
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import typer

from osmq.cli.app import AsJson, app, open_database
from osmq.cli.listing import Output, ensure_results
from osmq.cli.output import Format, print_lines, print_rows, print_table
from osmq.errors import OsmqError, UsageError
lazy from osmq.db import Row
lazy from osmq.ingest.inputs import resolve_input_path
lazy from osmq.stages.districts.listing import fetch_districts
lazy from osmq.stages.districts.polygons import read_polygons, store_polygons


class TravelMode(StrEnum):
    CAR = "car"
    BIKE = "bike"
    FOOT = "foot"


@app.command("districts")
def list_districts(
    context: typer.Context,
    mode: Annotated[
        TravelMode | None, typer.Option(case_sensitive=False, help="Print this mode's figures and reasons.")
    ] = None,
    admin_level: Annotated[
        int | None, typer.Option(min=1, max=99, metavar="N", help="The whole boundaries of this level.")
    ] = None,
    polygons: Annotated[
        str | None, typer.Option(metavar="FILE", help="Store the polygons of a GIS file as your own districts.")
    ] = None,
    name_field: Annotated[str | None, typer.Option(help="With --polygons: the field that names them.")] = None,
    remove_polygons: Annotated[bool, typer.Option("--remove-polygons", help="Delete your own districts.")] = False,
    output: Output = Format.TABLE,
    as_json: AsJson = False,
) -> None:
    """Rate how well each district is mapped for routing by car, bike and foot, best first."""
    if (polygons and remove_polygons) or (name_field and not polygons):
        raise UsageError("--name-field needs --polygons, and --remove-polygons excludes it.")
    db = open_database(context)
    if polygons or remove_polygons:
        store_polygons(db, read_polygons(db, resolve_input_path(polygons), name_field) if polygons else {})
    ensure_results(db, "districts")
    rows = fetch_districts(db, admin_level, mode)
    if admin_level and not rows:
        raise OsmqError(f"the map has no whole boundary of admin_level {admin_level}. Omit --admin-level.")
    if as_json or output != Format.TABLE:
        print_rows(rows, Format.JSON if as_json else output)
        return
    print_table(_build_mode_rows(rows, mode) if mode else _build_overview_rows(rows))
    print_lines(["", *textwrap.wrap(db.call_function("osmq_internal.get_rating_rule"), 120)])
    if not mode:
        print(
            "The percentages are the attributes' completeness. --mode bike gives the reasons, and --json all figures."
        )


def _format_share(share: float | None) -> str:
    return "-" if share is None else f"{int(100 * share + 1e-6)}%"


def _build_overview_rows(rows: Sequence[Row]) -> list[Row]:
    return [
        {
            "district": row["name"],
            "road km": round(row["road_km"], 1),
            **{mode: f"{row[f'{mode}_rating']} {_format_share(row[f'{mode}_completeness'])}" for mode in TravelMode},
            "protected km": round(row["protected_cycle_km"], 1),
            "painted km": round(row["painted_cycle_km"], 1),
            "addresses": _format_share(row["address_share"]),
            "fresh": _format_share(row["fresh_share"]),
        }
        for row in rows
    ]


def _build_mode_rows(rows: Sequence[Row], mode: str) -> list[Row]:
    return [
        {
            "district": row["name"],
            "rating": row[f"{mode}_rating"],
            "km": round(row[f"{mode}_km"], 1),
            "dangling": row[f"{mode}_dangling_ends"],
            "errors/km": row[f"{mode}_errors_per_km"] and round(row[f"{mode}_errors_per_km"], 2),
            "reason": row[f"{mode}_reason"],
        }
        for row in rows
    ]
