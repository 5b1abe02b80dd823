"""The made-up items in examples/ apply to the example map, and to no other."""

import pytest

from osmq import pipeline
from osmq.db.tables import etymology as tables
from osmq.db.upgrade import upgrade_schema
from osmq.errors import OsmqError
from osmq.evaluation.etymology import evaluate_stage
from osmq.ingest import wikidata
from osmq.ingest.osm.load import load_map
from tests.maps import HELSINKI, MapBuilder
from tests.wikidata_items import build_item, build_person, load_items

EXAMPLE_ITEMS = HELSINKI.with_name("wikidata-made-up.jsonl")
STREET_NAME = "Mauno Koiviston aukio"


@pytest.fixture(scope="module")
def example_db(database_factory):
    with database_factory() as db:
        wikidata.load_files(db, [EXAMPLE_ITEMS])
        load_map(db, [HELSINKI])
        pipeline.refresh_stages(db, ["etymology"])
        yield db


@pytest.fixture
def rollback_db(example_db):
    with example_db.connection.transaction(force_rollback=True):
        yield example_db


def load_other_map(db, directory, way_id=1):
    builder = MapBuilder(24.94, 60.17)
    builder.add_way([(0, 0), (100, 0)], id=way_id, highway="residential", name=STREET_NAME)
    load_map(db, [builder.write(directory / HELSINKI.name)], replace=True)


def test_refresh_links_example_streets(example_db):
    labels = {row["name"]: row["label"] for row in example_db.fetch_rows("osmq.street_persons")}

    assert labels["Paasikivenaukio"] == "Juho Kusti Paasikivi (example)"
    assert labels.keys().isdisjoint({"Vuorikatu", "Rauhankatu"})


def test_evaluate_stage_rejects_map_without_tags(example_db):
    with pytest.raises(OsmqError, match="nothing to score"):
        evaluate_stage(example_db)


def test_load_map_deletes_example_items_and_findings(rollback_db, tmp_path):
    load_other_map(rollback_db, tmp_path)

    for relation in (tables.wikidata_persons, tables.wikidata_places, "osmq.findings", "osmq.street_persons"):
        assert rollback_db.fetch_rows(relation) == []
    assert [state.status for state in pipeline.refresh_stages(rollback_db, ["etymology"])] == ["skipped"]


@pytest.mark.parametrize("verdict", ["confirmed", "dismissed"])
def test_refresh_proposes_real_id_despite_review_of_example_id(rollback_db, tmp_path, verdict):
    finding = rollback_db.fetch_row("osmq.findings", name=STREET_NAME)
    rollback_db.call_function("osmq.review", [finding["finding_id"]], verdict)
    items = [build_person(1, "Mauno Koivisto", P20=2), build_item(2, "Helsinki", P625=(24.94, 60.17))]
    load_items(rollback_db, tmp_path, items)

    load_other_map(rollback_db, tmp_path, finding["osm_id"])
    pipeline.refresh_stages(rollback_db, ["etymology"])

    assert [(row["suggested_value"], row["status"]) for row in rollback_db.fetch_rows("osmq.findings")] == [
        ("Q1", "open")
    ]


def test_load_files_discards_example_items_for_other_map(rollback_db, tmp_path):
    load_other_map(rollback_db, tmp_path)

    summary = wikidata.load_files(rollback_db, [EXAMPLE_ITEMS])

    assert "Discarded 16 made-up persons" in summary[-1]
    assert rollback_db.fetch_rows(tables.wikidata_persons) == []


def test_upgrade_schema_deletes_stored_example_items(db, tmp_path):
    load_other_map(db, tmp_path)
    load_items(db, tmp_path, [build_person(900000108, "Mauno Koivisto")])
    db.connection.execute("UPDATE osmq_data.wikidata_persons SET label = 'Mauno Koivisto (example)'")

    upgrade_schema(db)

    assert db.fetch_rows(tables.wikidata_persons) == []
