"""The databases that tests/web and tests/exports share. Their conftest.py files import these fixtures."""

from contextlib import contextmanager

import pytest
from psycopg.types.json import Jsonb

from tests.databases import load_examples
from tests.maps import MapBuilder

MARKUP_NAME = '=<img src=x onerror="document.title=1">[a](b){{c}}'
# pytest runs a fixture once for each conftest.py that imports it, so this holds the values that already exist.
_session_values = {}


class SampleFindings:
    """A small map whose findings are the rows of a table. In the order of priority, they are on these ways:

    10 (with way 12), 20 (whose name is markup, and which has the highest confidence), 21 (an area, without edits) and
    30 (not for mappers). Ways 10 and 20 are in Westby, and the others in Eastby.
    """

    def __init__(self, db, directory):
        self.db = db
        self.map = builder = MapBuilder()
        for west, name in ((-500, "Westby"), (1000, "Eastby")):
            members = [("w", builder.add_box((west, -500), (1500, 1500)), "outer")]
            builder.add_relation(members, type="boundary", boundary="administrative", admin_level="8", name=name)
        builder.add_way([(0, 0), (100, 0)], id=10, highway="residential", name="High Street")
        builder.add_way([(100, 0), (400, 0)], id=12, highway="residential", name="High Street")
        builder.add_way([(0, 200), (400, 200)], id=20, highway="service", name=MARKUP_NAME)
        builder.add_box((1500, 0), (50, 50), building="yes", name="Hall")
        builder.add_way([(1500, 400), (1900, 400)], id=30, highway="primary", name="Ford")
        builder.load(db, directory)
        db.connection.execute(
            """CREATE TABLE osmq_internal.sample_rows (
                way_ids bigint[], kind text, tag_key text, suggested_value text, confidence real, impact real,
                evidence jsonb, edits jsonb, is_private boolean);
            CREATE VIEW osmq_internal.sample_findings AS
            SELECT kind, 'way/' || way_id AS subject, ARRAY(SELECT 'way/' || unnest(way_ids)) AS members,
                'way' AS osm_type, way_id AS osm_id, tags ->> 'name' AS name, tag_key,
                tags ->> tag_key AS current_value, suggested_value, confidence, impact, '' AS pattern,
                'Because of ' || (tags ->> 'name') AS reason, evidence, edits, is_private,
                (SELECT st_union(coalesce(line, area)) FROM osmq_data.ways WHERE way_id = ANY(way_ids)) AS shape
            FROM osmq_internal.sample_rows JOIN osmq_data.ways ON way_id = way_ids[1]"""
        )

    def reset_findings(self):
        self.db.connection.execute(
            "DELETE FROM osmq_data.reviews; DELETE FROM osmq_data.findings; DELETE FROM osmq_internal.sample_rows"
        )
        self.add_finding([10, 12], "road_class", 0.7, suggested_value="primary", impact=1)
        self.add_finding([20], "road_class", 0.9, suggested_value="track")
        self.add_finding([21], "road_unknown_class", 0.5)
        self.add_finding([30], "road_closed", 0.3, evidence={"for_mappers": False})
        self.publish_findings()

    def add_finding(
        self, way_ids, kind, confidence, tag_key="highway", suggested_value=None, impact=0, evidence=None, edits=None
    ):
        self.db.connection.execute(
            "INSERT INTO osmq_internal.sample_rows VALUES (%s, %s, %s, %s, %s, %s, %s, %s, FALSE)",
            (
                way_ids,
                kind,
                tag_key,
                suggested_value,
                confidence,
                impact,
                Jsonb(evidence or {}),
                edits and Jsonb(edits),
            ),
        )

    def update_finding(self, way_id, column, value):
        statement = f"UPDATE osmq_internal.sample_rows SET {column} = %s WHERE way_ids[1] = %s"
        self.db.connection.execute(statement, (Jsonb(value) if isinstance(value, list) else value, way_id))
        self.publish_findings()

    def publish_findings(self):
        self.db.call_function("osmq_internal.publish_findings", "sample")
        self.ids = {row["osm_id"]: row["finding_id"] for row in self.db.fetch_rows("osmq.findings")}

    def add_review(self, way_id, verdict, note=None, reviewer="kim"):
        self.db.call_function("osmq.review", [self.ids[way_id]], verdict, note, reviewer)

    def fetch_finding(self, way_id):
        return self.db.fetch_row("osmq.findings", finding_id=self.ids[way_id])

    def fetch_statuses(self):
        return {row["osm_id"]: row["status"] for row in self.db.fetch_rows("osmq.findings")}


def build_edit(way_id, key, old_value, new_value):
    return {"osm_type": "way", "osm_id": way_id, "key": key, "old_value": old_value, "new_value": new_value}


@contextmanager
def _share_database(name, database_factory, initialize):
    if name in _session_values:
        yield _session_values[name]
    else:
        with database_factory() as db:
            _session_values[name] = initialize(db)
            yield _session_values[name]


@pytest.fixture(scope="session")
def examples_db(database_factory):
    """The examples, after a refresh of all stages."""
    with database_factory(load_examples) as db:
        yield db


@pytest.fixture(scope="session")
def session_sample(database_factory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("sample")
    with _share_database("sample", database_factory, lambda db: SampleFindings(db, directory)) as sample:
        yield sample


@pytest.fixture
def sample(session_sample):
    session_sample.reset_findings()
    return session_sample
