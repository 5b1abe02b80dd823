"""A stage that is one view: every road with a `score` tag is a finding, with whole streets as one."""

from tests.maps import MapBuilder

_FINDINGS_VIEW = """CREATE VIEW osmq_internal.stub_findings AS
    SELECT 'road_class' AS kind, 'way/' || min(way_id) AS subject, array_agg('way/' || way_id) AS members,
        'way' AS osm_type, min(way_id) AS osm_id, name, 'highway' AS tag_key, highway AS current_value,
        max(tags ->> 'suggest') AS suggested_value, max(tags ->> 'score')::real AS confidence,
        bool_or(tags ? 'private') AS is_private, 'Because.' AS reason, '{}'::jsonb AS evidence,
        st_linemerge(st_union(geom)) AS shape
    FROM osmq.roads WHERE tags ? 'score' GROUP BY name, highway"""


class StubFindings:
    """`map` starts with one finding, way 10."""

    def __init__(self, db, directory):
        self._db, self._directory = db, directory
        db.connection.execute(_FINDINGS_VIEW)
        self.map = MapBuilder()
        self.map.add_box((-500, -500), (2000, 1000), boundary="administrative", name="Everywhere", area="yes")
        self.map.add_node((0, 10), place="village", name="Westby")
        self.add_street(10, [(0, 0), (100, 0), (400, 0)], name="High Street")

    def add_street(self, way_id, positions, **tags):
        self.map.add_way(positions, {"highway": "residential", "score": "0.9", **tags}, id=way_id)

    def publish_findings(self, **load_options):
        """Load the map, publish, and return the findings by way id and current value."""
        self.map.load(self._db, self._directory, **load_options)
        self._db.call_function("osmq_internal.publish_findings", "stub")
        return {(row["osm_id"], row["current_value"]): row for row in self._db.fetch_rows("osmq.findings")}

    def publish_statuses(self, **load_options):
        return {key: row["status"] for key, row in self.publish_findings(**load_options).items()}
