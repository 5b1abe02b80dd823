from pathlib import Path

import pytest

from osmq import pipeline
from osmq.db.upgrade import upgrade_schema
from osmq.errors import OsmqError
from osmq.findings import review_findings
from osmq.stages.checks.definitions import add_check, remove_check
from tests.maps import MapBuilder

EXAMPLES_DIRECTORY = Path(__file__).parents[3] / "examples" / "checks"
UNLIT_PATHS = "SELECT 'way' AS osm_type, way_id AS osm_id, '100% unlit' AS reason FROM paths WHERE NOT tags ? 'lit'"
CONSTANT_ROW = "SELECT 'way' AS osm_type, 1 AS osm_id, 'Reason' AS reason"


def build_map(**cycleway_tags):
    builder = MapBuilder()
    builder.add_way([(0, 0), (100, 0)], id=1, highway="cycleway", **cycleway_tags)
    builder.add_way([(0, 20), (100, 20)], id=2, highway="residential", maxspeed="50")
    builder.add_node((50, 30), amenity="school", website="school.example")
    builder.add_relation([("w", 1, "")], type="route", route="bicycle")
    return builder


@pytest.fixture(scope="module")
def module_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        build_map().load(db, tmp_path_factory.mktemp("map"))
        yield db


@pytest.fixture
def map_db(module_db):
    yield module_db
    for check in module_db.fetch_rows("osmq.checks"):
        remove_check(module_db, check["name"])
    module_db.connection.execute("DELETE FROM osmq_data.reviews; UPDATE osmq.settings SET value = NULL")


def fetch_statuses(db):
    return {row["kind"]: row["status"] for row in db.fetch_rows("osmq.findings")}


@pytest.mark.parametrize("path", sorted(EXAMPLES_DIRECTORY.glob("*.sql")), ids=lambda path: path.stem)
def test_add_check_publishes_example(cli, map_db, path):
    result = cli(map_db, "check", "add", path.stem, path)

    assert result.out.startswith(f"Added {path.stem}: 1 row.")
    assert path.stem in cli(map_db, "findings", "--kind", path.stem).out


def test_add_check_stores_other_columns_as_evidence(map_db):
    add_check(map_db, "mine", f"{CONSTANT_ROW}, 2.5 AS width; -- A comment")

    assert map_db.fetch_row("osmq.findings")["evidence"] == {"width": 2.5}


def test_add_check_locates_route_and_skips_unknown_object(map_db):
    add_check(map_db, "mine", "SELECT 'relation' AS osm_type, generate_series(1, 2) AS osm_id, 'Reason' AS reason")

    assert [row["osm_id"] for row in map_db.fetch_rows("osmq.findings")] == [1]
    assert map_db.fetch_row("osmq.checks")["skipped_count"] == 1


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "holds no SQL text"),
        ("SELECT 1 AS osm_id", "no column osm_type, reason"),
        ("DELETE FROM osmq.roads", "exactly one SELECT"),
        (f"{CONSTANT_ROW}; SELECT 1", "exactly one SELECT"),
        (f"{CONSTANT_ROW} FROM osmq_data.reviews", "only what analysts may read"),
        (f"{CONSTANT_ROW}, lo_create(0)", "read-only transaction"),
        (f"{CONSTANT_ROW}, 80 AS confidence", "confidence is 80 for way 1"),
        (f"{CONSTANT_ROW}, 'north' AS geom", "cannot be stored"),
        (CONSTANT_ROW.replace("way", "W"), "osm_type is 'W'"),
        (CONSTANT_ROW.replace("'Reason'", "NULL"), "reason is None"),
    ],
)
def test_add_check_rejects_invalid_query(map_db, query, message):
    with pytest.raises(OsmqError, match=message):
        add_check(map_db, "mine", query)

    assert not map_db.fetch_rows("osmq.checks")


@pytest.mark.parametrize("name", ["road_class", "My Check"])
def test_add_check_rejects_name(map_db, name):
    with pytest.raises(OsmqError, match=name):
        add_check(map_db, name, CONSTANT_ROW)


def test_execute_check_stays_analyst_after_role_reset(map_db):
    add_check(map_db, "mine", f"{CONSTANT_ROW}, set_config('role', 'none', TRUE), current_user AS role")

    assert map_db.fetch_row("osmq.findings")["evidence"]["role"].endswith("_analyst")


def test_write_predictions_continues_after_timeout(map_db):
    add_check(map_db, "slow", f"{CONSTANT_ROW} FROM pg_sleep(osmq.setting('checks.timeout_seconds')::int % 60 * 5)")
    add_check(map_db, "unlit", UNLIT_PATHS)
    map_db.connection.execute("UPDATE osmq.settings SET value = 1 WHERE name = 'checks.timeout_seconds'")

    pipeline.ensure_stage_current(map_db, "checks")

    slow_line, unlit_line = pipeline.get_stage_summary(map_db, "checks")
    assert "ran for more than 1 s" in slow_line
    assert unlit_line == "unlit: 1 row"
    assert fetch_statuses(map_db) == {"slow": "open", "unlit": "open"}


def test_add_check_withdraws_rows_of_replaced_query(map_db):
    add_check(map_db, "unlit", UNLIT_PATHS)

    add_check(map_db, "unlit", f"{UNLIT_PATHS} AND FALSE")

    assert fetch_statuses(map_db) == {"unlit": "withdrawn"}


def test_remove_check_keeps_reviews(map_db):
    add_check(map_db, "unlit", UNLIT_PATHS)
    review_findings(map_db, [map_db.fetch_row("osmq.findings")["finding_id"]], "dismissed", None, "kim")

    remove_check(map_db, "unlit")
    assert fetch_statuses(map_db) == {}
    add_check(map_db, "unlit", UNLIT_PATHS)

    assert fetch_statuses(map_db) == {"unlit": "dismissed"}


def test_refresh_marks_finding_fixed_after_upgrade_and_edit(db, tmp_path):
    build_map().load(db, tmp_path)
    add_check(db, "unlit", UNLIT_PATHS)
    upgrade_schema(db)
    build_map(lit="yes").load(db, tmp_path)

    pipeline.ensure_stage_current(db, "checks")

    assert fetch_statuses(db) == {"unlit": "fixed"}
