"""A new stage needs only its own SQL directory, its own modules and an entry in the registry."""

import json
import shutil

import pytest

from osmq import paths
from osmq.db import connect
from osmq.pipeline import registry
from osmq.stages import MAP_INPUT, Stage, StageModules
from tests.maps import MapBuilder

SQL_FILES = {
    "findings.sql": """
        CALL osmq_internal.declare_setting('benches.confidence', 0.6, 0, 1, 'The confidence of every finding.');
        CALL osmq_internal.declare_kind('bench_backrest', 'benches', 'A bench lacks backrest=*.', 'Add the tag.');
        CREATE TABLE osmq_internal.bench_scores (node_id bigint, score real);
        CREATE VIEW osmq_internal.bench_features AS
        SELECT node_id, osmq.setting('benches.confidence') AS score FROM osmq_data.points WHERE NOT tags ? 'backrest';
        CREATE VIEW osmq_internal.benches_findings AS
        SELECT 'bench_backrest' AS kind, 'node/' || node_id AS subject, ARRAY['node/' || node_id] AS members,
            'backrest' AS tag_key, 'yes' AS suggested_value, score AS confidence, 'It has none.' AS reason,
            '{}'::jsonb AS evidence, geom AS shape
        FROM osmq_internal.bench_scores INNER JOIN osmq_data.points USING (node_id);""",
    "layers.sql": """-- needs: publish/tiles
CREATE OR REPLACE FUNCTION osmq.benches_tile(z integer, x integer, y integer) RETURNS bytea RETURN ''::bytea;
        CALL osmq_internal.declare_tiles('benches', 'Benches.');""",
    "legends.sql": """
        CALL osmq_internal.declare_stage_style('benches', 'Benches', '#123456');
        CALL osmq_internal.declare_legend('backrest', 'Backrest', 'backrest', FALSE, 'yes', 'Yes', '#654321');
        CALL osmq_internal.declare_map_layer('backrest', 'benches', 'benches', 'circle');""",
    "scripts/summary.sql": "SELECT count(*) || ' bench scored' AS line FROM osmq_internal.bench_scores;",
}


class BenchModules:
    def materialize_inputs(self, db, changed_inputs):
        pass

    compute_features = materialize_inputs

    def train_model(self, db):
        pass

    def write_predictions(self, db, keys=None):
        db.materialize_view("osmq_internal.bench_scores", "osmq_internal.bench_features", keys)


@pytest.fixture
def bench_db(db, tmp_path, monkeypatch):
    sql_directory = shutil.copytree(paths.SQL_DIRECTORY, tmp_path / "sql")
    (sql_directory / "benches" / "scripts").mkdir(parents=True)
    for name, content in SQL_FILES.items():
        (sql_directory / "benches" / name).write_text(content)
    monkeypatch.setattr(paths, "SQL_DIRECTORY", sql_directory)
    modules = BenchModules()
    monkeypatch.setattr(registry, "STAGES", [Stage("benches", MAP_INPUT, lambda: StageModules(*[modules] * 3))])
    with connect(db.url) as upgraded_db:
        yield upgraded_db


def test_stub_stage_reaches_cli_exports_and_page(bench_db, cli, tmp_path):
    sample_map = MapBuilder()
    sample_map.add_node((0, 0), amenity="bench")

    output = cli(bench_db, "run", sample_map.write(tmp_path / "map.osm")).out
    cli(bench_db, "export", tmp_path / "findings.geojson")

    assert "1 bench scored" in output
    assert " 60%  add backrest=yes" in output
    [feature] = json.loads((tmp_path / "findings.geojson").read_text())["features"]
    assert feature["properties"]["kind"] == "bench_backrest"
    assert bench_db.fetch_row("osmq_internal.map_layers", stage="benches")["tile_layer"] == "benches"
