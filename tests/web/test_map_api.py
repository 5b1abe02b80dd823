import math

import psycopg
import pyogrio.raw
import pytest
import shapely

from osmq.db import Database, admin
from osmq.evaluation import store
from osmq.evaluation.report import Evaluation
from tests.web.server import AUTHORIZATION

HELSINKI_CENTER = 24.944, 60.169
HELSINKI_CENTER_MERCATOR = shapely.Point(2776753, 8437464)


def compute_tile(lon, lat, z):
    return z, int((lon + 180) / 360 * 2**z), int((1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2 * 2**z)


@pytest.fixture
def fetch_tile_columns(tmp_path):
    """Return a function that reads a tile with GDAL. The column `geom` is in Web Mercator."""

    def fetch_columns(client, layer, tile, source_layer=None, headers=AUTHORIZATION, **query):
        path = tmp_path / "{}-{}-{}.pbf".format(*tile)
        response = client.get("/tiles/{}/{}/{}/{}".format(layer, *tile), params=query, headers=headers)
        path.write_bytes(response.raise_for_status().content)
        metadata, _, geometries, columns = pyogrio.raw.read(path, layer=source_layer or layer)
        return {"geom": shapely.from_wkb(geometries), **dict(zip(metadata["fields"], columns, strict=True))}

    return fetch_columns


@pytest.mark.parametrize("zoom", [8, 14])
def test_get_tile_has_features_in_every_layer(examples_client, examples_db, fetch_tile_columns, zoom):
    for row in examples_db.fetch_rows("osmq_internal.tile_layers"):
        source_layer = "highways" if row["layer"] == "base" else None
        columns = fetch_tile_columns(examples_client, row["layer"], compute_tile(*HELSINKI_CENTER, zoom), source_layer)

        assert shapely.distance(columns["geom"], HELSINKI_CENTER_MERCATOR).min() < 700, row
        assert "uid" not in columns


@pytest.mark.parametrize(
    ("layer", "field"), [("roads", "predicted"), ("usage", "rides"), ("namesakes", "label"), ("reports", "title")]
)
def test_get_tile_with_token_has_field(examples_client, fetch_tile_columns, layer, field):
    assert field in fetch_tile_columns(examples_client, layer, compute_tile(*HELSINKI_CENTER, 14))


def test_get_tile_without_token_has_no_report_text(examples_client, fetch_tile_columns):
    columns = fetch_tile_columns(examples_client, "reports", compute_tile(*HELSINKI_CENTER, 14), headers={})

    assert "title" not in columns


def test_get_tile_without_token_omits_usage_from_few_traces(examples_client, fetch_tile_columns):
    tile = compute_tile(*HELSINKI_CENTER, 14)

    assert min(fetch_tile_columns(examples_client, "usage", tile)["rides"]) == 1
    assert min(fetch_tile_columns(examples_client, "usage", tile, headers={})["rides"]) == 3


def test_get_tile_filters_findings(client, sample, fetch_tile_columns):
    sample.add_review(10, "dismissed")
    tile = compute_tile(10, 50, 9)

    default_columns = fetch_tile_columns(client, "findings", tile)
    filtered_columns = fetch_tile_columns(client, "findings", tile, status="all", kind="road_class", min_confidence=0.6)

    assert list(default_columns["finding_id"]) == [sample.ids[way_id] for way_id in (20, 21, 30)]
    assert list(filtered_columns["finding_id"]) == [sample.ids[10], sample.ids[20]]


def test_get_tile_shows_private_finding_only_with_token(client, sample, fetch_tile_columns):
    sample.update_finding(20, "is_private", True)
    tile = compute_tile(10, 50, 9)

    assert sample.ids[20] in fetch_tile_columns(client, "findings", tile)["finding_id"]
    assert sample.ids[20] not in fetch_tile_columns(client, "findings", tile, headers={})["finding_id"]


@pytest.mark.parametrize(
    ("path", "expected_text"),
    [
        ("/tiles/trace_slices/1/1/1", "findings"),
        ("/tiles/roads/1/2/0", "no tile 1/2/0"),
        ("/api/plot?stage=tags&name=x", "no plot x"),
    ],
)
def test_get_tile_and_get_plot_explain_unknown_resource(session_client, path, expected_text):
    response = session_client.get(path)

    assert response.status_code == 404
    assert expected_text in response.json()["error"]


def test_tiles_role_gets_the_anonymous_tiles_and_no_view(examples_client, examples_db):
    tile = compute_tile(*HELSINKI_CENTER, 14)
    with Database(admin.get_role_url(examples_db, "tiles")) as tiles_role:
        tiles_role.connection.execute("SET search_path = ''")
        for row in examples_db.fetch_rows("osmq_internal.tile_layers"):
            anonymous_tile = examples_client.get("/tiles/{}/{}/{}/{}".format(row["layer"], *tile)).content
            assert tiles_role.call_function(f"osmq.{row['layer']}_tile", *tile) == anonymous_tile
            assert anonymous_tile or row["layer"] == "usage"
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            tiles_role.fetch_rows("osmq.findings")


def test_get_region_refers_only_to_existing_stages_and_tiles(session_client, session_sample):
    region = session_client.get("/api/region").json()

    stages = {state["stage"] for state in region["stages"]}
    tile_layers = {row["layer"] for row in session_sample.db.fetch_rows("osmq_internal.tile_layers")}
    assert {layer["stage"] for layer in region["map_layers"]} <= stages
    assert {layer["tile_layer"] for layer in region["map_layers"]} <= tile_layers
    assert {legend_class["value"] for legend_class in region["legends"]["stage"]["classes"]} <= stages
    assert all(queue["choices"] for queue in region["label_queues"])


def test_get_overview_counts_by_kind_and_district(client, sample):
    sample.add_review(10, "confirmed")
    sample.db.connection.execute("UPDATE osmq_data.findings SET state = 'fixed' WHERE osm_id = 20")

    overview = client.get("/api/overview").json()

    rows = overview["kinds"] + overview["districts"]
    assert {row.get("name") or row["kind"]: (row["open"], row["confirmed"], row["fixed"]) for row in rows} == {
        "road_class": (0, 1, 1),
        "road_closed": (1, 0, 0),
        "road_unknown_class": (1, 0, 0),
        "Westby": (0, 1, 1),
        "Eastby": (2, 0, 0),
    }


def test_get_overview_returns_evaluation_until_results_change(examples_client, examples_db, monkeypatch):
    evaluation = Evaluation("roadtype", importances={"osmq": {"length": 1.0}})
    evaluation.add_table("scores", "Scores", [{"method": "osmq", "auc": math.nan}])
    monkeypatch.setattr(store, "run_evaluation", lambda *_: evaluation)
    store.evaluate_and_store(examples_db, "roadtype")

    [stored] = examples_client.get("/api/overview").json()["evaluations"]
    plot = examples_client.get("/api/plot", params={"stage": "roadtype", "name": stored["plot_names"][0]})
    examples_db.call_function("osmq_internal.mark_changed", "roadtype.results")

    assert (stored["report"]["tables"][0]["rows"], stored["is_stale"]) == ([{"method": "osmq", "auc": None}], False)
    assert plot.content.startswith(b"\x89PNG")
    assert examples_client.get("/api/overview").json()["evaluations"][0]["is_stale"]


def test_district_findings_without_boundaries_uses_nearest_place(examples_db):
    districts = examples_db.fetch_rows("osmq.district_findings")

    assert "Kluuvi" in {row["name"] for row in districts}
    assert sum(row["open"] for row in districts) == len(examples_db.fetch_rows("osmq.findings", status="open"))


@pytest.mark.parametrize(
    ("view", "condition", "expected_index"),
    [
        ("pois", "geom && st_makeenvelope(24.944, 60.169, 24.9441, 60.1691, 4326)", "ways_landmarks"),
        ("places", "geom && st_makeenvelope(24.944, 60.169, 24.9441, 60.1691, 4326)", "relations_landmarks"),
        ("buildings", "object_key = 6", "ways_key"),
    ],
)
def test_map_view_lookup_uses_index(examples_db, view, condition, expected_index):
    with examples_db.transaction():
        examples_db.connection.execute("SET LOCAL enable_seqscan = off")
        plan = examples_db.connection.execute(f"EXPLAIN SELECT * FROM osmq.{view} WHERE {condition}").fetchall()

    assert expected_index in str(plan)


def test_round_to_power_of_two_rounds_down(sql):
    counts = (1, 2, 3, 7, 8, 9, 2**29 - 1, 2**29)

    rounded_counts = [sql("SELECT osmq_internal.round_to_power_of_two(%s)", count) for count in counts]

    assert rounded_counts == [1, 2, 2, 4, 8, 8, 2**28, 2**29]


def test_get_feature_has_exact_values(examples_client, examples_db):
    road = examples_db.connection.execute(
        """SELECT way_id, highway, st_x(midpoint) AS lon, st_y(midpoint) AS lat
        FROM osmq.roads, st_lineinterpolatepoint(st_geometryn(geom, 1), 0.37) AS midpoint
        ORDER BY length_m DESC LIMIT 1"""
    ).fetchone()

    feature = examples_client.get("/api/features/roads", params={"lon": road["lon"], "lat": road["lat"]}).json()

    assert (feature["way_id"], feature["highway"]) == (road["way_id"], road["highway"])
    assert examples_client.get("/api/features/roads?lon=0&lat=0").status_code == 404
