"""QGIS styles, projects and the review trigger. benchmarks/web_qgis.py checks them in QGIS itself."""

import zipfile
from urllib.parse import urlsplit
from xml.etree import ElementTree

import psycopg
import pytest

from osmq.db import Database, admin
from osmq.db.qgis_styles import fetch_qgis_layers, install_layer_styles, render_template
from osmq.db.upgrade import upgrade_schema


@pytest.fixture
def execute_as_reviewer(sample):
    with Database(admin.get_role_url(sample.db, "reviewer")) as reviewer:
        yield reviewer.connection.execute


def test_install_layer_styles_covers_every_view_with_typed_geometry(sql):
    # A column of mixed geometries has no type modifier, and so SRID 0. QGIS cannot show it as one layer.
    assert not sql(
        """SELECT ARRAY(SELECT f_table_name::text FROM public.geometry_columns
        WHERE f_table_schema = 'osmq' AND srid <> 0
        EXCEPT SELECT f_table_name FROM public.layer_styles WHERE useasdefault)"""
    )


def test_declarations_name_existing_views_and_columns(sql):
    assert not sql(
        """SELECT ARRAY(
            SELECT view FROM osmq_internal.qgis_layer_options LEFT JOIN osmq_internal.legends USING (legend)
            WHERE NOT EXISTS (
                SELECT FROM pg_attribute
                WHERE attrelid = ('osmq.' || view)::regclass AND attname = coalesce(field, 'geom')
            )
        )"""
    )


@pytest.mark.parametrize(
    ("is_ramp", "values", "expected_filters"),
    [
        (True, ["0", "0.5", None], ["x >= 0 AND x < 0.5", "x >= 0.5", "ELSE"]),
        (True, ["1"], ["x >= 1"]),
        (False, ["a,b", "true"], ["x IN ('a', 'b')", "x = true"]),
    ],
)
def test_render_template_writes_rule_per_legend_class(session_sample, is_ramp, values, expected_filters):
    classes = [{"value": value, "label": '<"A" & B>', "color": "#000000"} for value in values]
    layer = fetch_qgis_layers(session_sample.db)[0] | {"legend_field": "x", "is_ramp": is_ramp, "classes": classes}

    rules = list(ElementTree.fromstring(render_template("style.qml", layer=layer)).iter("rule"))

    assert [rule.get("filter") for rule in rules] == expected_filters
    assert rules[0].get("label") == '<"A" & B>'


def test_upgrade_schema_keeps_edited_style_and_reviewer_privileges(db):
    role = urlsplit(admin.get_role_url(db, "reviewer")).username
    install_layer_styles(db)
    db.connection.execute("UPDATE public.layer_styles SET styleqml = '<qgis/>' WHERE f_table_name = 'roads'")

    upgrade_schema(db)

    assert [row["styleqml"] for row in db.fetch_rows("public.layer_styles", f_table_name="roads")] == ["<qgis/>"]
    assert len(db.fetch_rows("public.layer_styles", f_table_name="findings")) == 1
    assert db.call_function("pg_catalog.has_column_privilege", role, "osmq.findings", "status", "UPDATE")


def test_review_from_form_stores_only_changed_fields(sample, execute_as_reviewer):
    execute_as_reviewer("UPDATE osmq.finding_lines SET status = 'dismissed', note = 'Signed' WHERE osm_id = 10")
    execute_as_reviewer("UPDATE osmq.finding_areas SET note = 'Ask Kim'")
    execute_as_reviewer("UPDATE osmq.finding_areas SET status = 'confirmed'")
    execute_as_reviewer("UPDATE osmq.findings SET status = status")

    reviews = sorted(sample.db.fetch_rows("osmq.reviews"), key=lambda row: row["review_id"])
    expected_reviews = [("dismissed", "Signed"), (None, "Ask Kim"), ("confirmed", None)]
    assert [(row["verdict"], row["note"]) for row in reviews] == expected_reviews
    assert {row["reviewer"] for row in reviews} == {sample.db.call_function("osmq_internal.get_role_name", "reviewer")}


def test_review_from_form_stores_corrected_value(sample, execute_as_reviewer):
    execute_as_reviewer("UPDATE osmq.findings SET status = 'confirmed', corrected_value = 'path' WHERE osm_id = 20")

    assert sample.db.fetch_row("osmq.finding_edits", osm_id=20)["new_value"] == "path"


@pytest.mark.parametrize("assignment", ["status = 'confirmed'", "note = 'Mine'"])
def test_review_from_form_refuses_stale_review_id(sample, execute_as_reviewer, assignment):
    statement = f"UPDATE osmq.findings SET {assignment}, review_id = %s WHERE osm_id = 10"
    sample.add_review(10, "dismissed", "Signed")

    with pytest.raises(psycopg.errors.RaiseException, match=r"is dismissed \(reviewer: kim, note: Signed"):
        execute_as_reviewer(statement, [0])

    assert execute_as_reviewer(statement, [-sample.fetch_finding(10)["review_id"]]).rowcount == 1


def test_review_from_form_accepts_rows_that_share_a_review(sample, execute_as_reviewer):
    sample.add_finding([12], "road_class", 0.5, suggested_value="primary")
    sample.publish_findings()

    assert execute_as_reviewer("UPDATE osmq.findings SET status = 'dismissed' WHERE osm_id < 20").rowcount == 2


@pytest.mark.parametrize(
    ("assignment", "expected_text"),
    [("status = 'fixed'", "open, confirmed, dismissed"), ("corrected_value = 'path'", "needs the status confirmed")],
)
def test_review_from_form_explains_invalid_value(execute_as_reviewer, assignment, expected_text):
    with pytest.raises(psycopg.errors.RaiseException, match=expected_text):
        execute_as_reviewer(f"UPDATE osmq.findings SET {assignment}")


def test_reviewer_role_has_no_other_privilege(execute_as_reviewer):
    for statement in ("UPDATE osmq.findings SET reason = ''", "TABLE osmq.trace_slices", "DELETE FROM osmq.reviews"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            execute_as_reviewer(statement)


def test_finding_lines_hides_private_finding_from_reviewer(sample, execute_as_reviewer):
    sample.update_finding(10, "is_private", True)

    assert {row["osm_id"] for row in execute_as_reviewer("TABLE osmq.finding_lines")} == {20, 30}


def test_analyst_role_cannot_review(session_sample):
    db = session_sample.db
    analyst, reviewer = (urlsplit(admin.get_role_url(db, purpose)) for purpose in ("analyst", "reviewer"))

    assert analyst.password != reviewer.password
    assert not db.call_function("has_function_privilege", analyst.username, "osmq.review_from_form()", "EXECUTE")
    assert not db.call_function("has_any_column_privilege", analyst.username, "osmq.findings", "UPDATE")


def test_write_project_has_shared_layers_and_filter_but_no_password(sample, cli, tmp_path):
    db = sample.db
    assert cli(db, "export", tmp_path / "project.qgz", "--place", "Westby", "--min-confidence", "0.6").status == 0

    with zipfile.ZipFile(tmp_path / "project.qgz") as archive:
        xml = archive.read("osmq.qgs").decode()
    secrets = ("password", db.connection.info.password, urlsplit(admin.get_role_url(db, "reviewer")).password)
    assert not any(secret and secret in xml for secret in secrets)
    layers = {layer.findtext("layername"): layer for layer in ElementTree.fromstring(xml).iter("maplayer")}
    assert "roads" in layers and "trace_slices" not in layers
    source, _, condition = layers["findings"].findtext("datasource").partition(" sql=")
    assert "_reviewer'" in source
    assert {row["osm_id"] for row in db.connection.execute(f"SELECT * FROM osmq.findings WHERE {condition}")} == {
        10,
        20,
    }
