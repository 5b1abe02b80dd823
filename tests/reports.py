"""Helpers for tests of crowd reports."""

import random
from datetime import UTC, datetime, timedelta

from osmq import pipeline
from osmq.ingest.reports.columns import LoadOptions, parse_reports
from osmq.ingest.reports.reader import read_report_table
from osmq.ingest.reports.store import store_reports
from tests.maps import MapBuilder

NOW = datetime.now(UTC)
FILLER_WORDS = (
    "river", "valley", "people", "town", "morning", "north", "south", "children", "bridge", "field", "rain", "hill",
    "camp", "food", "night", "team",
)  # fmt: skip


def parse_content(content, name="reports.csv", **options):
    table, _ = read_report_table(content.encode(), name, LoadOptions(**options))
    return parse_reports(table, LoadOptions(**options))


def format_table(header, rows):
    return "\n".join([header, *("|".join(map(str, row)) for row in rows)])


def load_rows(db, header, rows, name="reports.csv", **options):
    """Store `rows` under the pipe-separated `header`, and return the summary."""
    return "\n".join(
        store_reports(db, parse_content(format_table(header, rows), name, **options), options.get("deployment"))
    )


def fetch_scores(db, **filters):
    """Refresh the stage, and return the rows of osmq.report_credibility by source_id."""
    pipeline.ensure_stage_current(db, "reports")
    return {row["source_id"]: row for row in db.fetch_rows("osmq.report_credibility", **filters)}


def generate_rows(row_count):
    """Return ids and texts. Even ids contain "blue" and odd ones "green", which the prior does not distinguish."""
    generator = random.Random(1)
    return [(i, " ".join([*generator.sample(FILLER_WORDS, 6), "green" if i % 2 else "blue"])) for i in range(row_count)]


def load_street_map(db, directory):
    builder = MapBuilder(lon=25, lat=60)
    names = {
        -300: "Mill Road",
        100: "Mill Road",
        0: "Oak Street",
        500: "Elm Street",
        600: "Ash Street",
        700: "Fir Street",
    }
    for x, name in names.items():
        builder.add_way([(x, -500), (x, 500)], highway="primary", name=name)
    builder.load(db, directory)


def build_post(source_id, text, age_hours=1, label="yes", status="published", latitude=60):
    return (
        source_id,
        f"title{source_id}",
        text,
        "yard",
        "roads",
        NOW - timedelta(hours=age_hours),
        latitude,
        25,
        label,
        status,
    )


def load_posts(db, *posts, refresh=True):
    load_rows(db, "id|title|text|location|category|date|lat|lon|ok|status", posts, label="ok", deployment="a")
    if refresh:
        pipeline.ensure_stage_current(db, "reports")


def fetch_closure_statuses(db):
    return sorted((row["name"], row["status"]) for row in db.fetch_rows("osmq.findings", kind="road_closed"))
