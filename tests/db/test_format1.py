"""Databases, backups and saved models in storage format 1 open whole."""

import gzip
import json
import zipfile
from pathlib import Path

import psycopg
import pytest

from osmq.db import connect
from osmq.db.backup import restore_backup

BACKUP = Path(__file__).parent / "format1" / "examples.backup"
SCHEMA = BACKUP.with_name("schema.sql.gz")
# The current name of each table that a migration has renamed.
RENAMED_TABLES = {
    "past_nodes": "node_history",
    "past_ways": "way_history",
    "past_relations": "relation_history",
    "road_handovers": "way_lineage",
    "trace_verdicts": "trace_predictions",
    "trace_stretches": "trace_anomaly_segments",
}
# Tables whose rows an upgrade declares again.
DECLARED_TABLES = {"settings"}

COLUMNS_QUERY = """SELECT table_name, ordinal_position, column_name, udt_name
    FROM information_schema.columns WHERE table_schema = 'osmq'"""
FUNCTIONS_QUERY = """SELECT proname, pg_get_function_identity_arguments(oid), pg_get_function_result(oid)
    FROM pg_proc WHERE pronamespace = 'osmq'::regnamespace"""


def read_backup_tables():
    with zipfile.ZipFile(BACKUP) as archive:
        tables = json.loads(archive.read("osmq-backup.json"))["tables"]
        return {name: (columns, archive.read(name)) for name, columns in tables.items()}


def create_format1_database(url):
    with psycopg.connect(url) as connection:
        connection.execute(gzip.decompress(SCHEMA.read_bytes()))
        for name, (columns, content) in read_backup_tables().items():
            with connection.cursor().copy(f"COPY osmq_data.{name} ({', '.join(columns)}) FROM STDIN") as copy:
                copy.write(content)
        connection.execute("CREATE VIEW public.my_findings AS SELECT kind, status FROM osmq.findings")


def fetch_tuples(url, query):
    with psycopg.connect(url) as connection:
        return set(connection.execute(query))


@pytest.fixture(scope="module")
def upgraded_db(blank_database_factory):
    with blank_database_factory() as url:
        create_format1_database(url)
        released = {query: fetch_tuples(url, query) for query in (COLUMNS_QUERY, FUNCTIONS_QUERY)}
        with connect(url) as db:
            db.released_catalog = released
            yield db


@pytest.fixture(scope="module")
def restored_db(database_factory):
    with database_factory() as db:
        restore_backup(db, BACKUP)
        yield db


@pytest.fixture(params=["upgraded_db", "restored_db"])
def migrated_db(request):
    return request.getfixturevalue(request.param)


def test_migration_keeps_row_counts(migrated_db):
    expected = {name: content.count(b"\n") for name, (_, content) in read_backup_tables().items()}
    for name in expected.keys() - DECLARED_TABLES:
        query = f"SELECT count(*) FROM osmq_data.{RENAMED_TABLES.get(name, name)}"
        assert fetch_tuples(migrated_db.url, query) == {(expected[name],)}, name


def test_migration_keeps_reviews(migrated_db):
    query = "SELECT finding_id, kind, status, reviewer, note FROM osmq.findings WHERE reviewer IS NOT NULL"
    assert fetch_tuples(migrated_db.url, query) == {
        (3326397917764746, "misspelt_tag", "confirmed", "root", "Checked the shop sign"),
        (3963260372364296, "namesake_missing", "dismissed", "root", "Named after the street"),
    }


def test_migration_keeps_report_labels(migrated_db):
    query = "SELECT source_id, credible FROM osmq_data.report_labels JOIN osmq_data.reports USING (report_id)"
    expected = {("1", True), ("2", True), ("3", True), ("17", False), ("18", False)}
    assert fetch_tuples(migrated_db.url, query) == expected


def test_migration_keeps_slice_labels(migrated_db):
    query = "SELECT slice_id, cause, second_cause, features IS NOT NULL FROM osmq_data.trace_labels"
    expected = {(34207554596713, "gps", "one_way", True), (238606234089543, "ok", None, True)}
    assert fetch_tuples(migrated_db.url, query) == expected


def test_migration_keeps_settings(migrated_db):
    expected = {("tags.training_objects", 2000), ("roadtype.min_confidence", 0.1), ("reports.closure_hours", 48)}
    assert fetch_tuples(migrated_db.url, "SELECT name, value FROM osmq.settings WHERE value IS NOT NULL") == expected


def test_upgrade_keeps_user_view(upgraded_db):
    assert ("misspelt_tag", "confirmed") in fetch_tuples(upgraded_db.url, "TABLE public.my_findings")


@pytest.mark.parametrize("query", [COLUMNS_QUERY, FUNCTIONS_QUERY], ids=["view_columns", "functions"])
def test_upgrade_keeps_public_schema(upgraded_db, query):
    assert upgraded_db.released_catalog[query] - fetch_tuples(upgraded_db.url, query) == set()


def test_refresh_uses_saved_model_and_labels_after_restore(db, cli, tmp_path):
    restore_backup(db, BACKUP)
    [(model,)] = fetch_tuples(db.url, "SELECT content FROM osmq_data.models WHERE name = 'imported'")
    (tmp_path / "helsinki.model").write_bytes(model)

    assert cli(db, "model", "use", tmp_path / "helsinki.model").status == 0
    result = cli(db, "refresh", "roadtype", "trust", "tags", "traces", "etymology", "reports")

    assert result.status == 0, result.err
    assert "231 roads scored by an imported model" in result.out
    assert fetch_tuples(db.url, "SELECT DISTINCT outcome FROM osmq.stages") == {("done",)}
    assert fetch_tuples(db.url, "SELECT cause FROM osmq.trace_slices WHERE slice_id = 34207554596713") == {("gps",)}
