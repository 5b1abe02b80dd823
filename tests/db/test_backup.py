from osmq.db import Database
from tests.maps import MapBuilder


def read_all_tables(db):
    tables = [row["tablename"] for row in db.fetch_rows("pg_catalog.pg_tables", schemaname="osmq_data")]
    return {name: sorted(map(repr, db.fetch_rows(f"osmq_data.{name}"))) for name in tables if name != "installation"}


def add_review(db):
    db.connection.execute(
        """INSERT INTO osmq_data.reviews (finding_id, stage, kind, members, verdict, reviewer, note, shape)
        VALUES (1, 'roadtype', 'road_class', '{way/1}', 'dismissed', 'me', E'a\\tb\\n\\\\.', 'SRID=4326;POINT(1 2)')"""
    )


def list_indexes(db):
    return {row["indexdef"] for row in db.fetch_rows("pg_catalog.pg_indexes", schemaname="osmq_data")}


def test_restore_backup_restores_rows_indexes_and_sequences(db, blank_database_factory, cli, tmp_path):
    sample_map = MapBuilder()
    sample_map.add_way([(0, 0), (100, 0)], highway="primary", name="Straße 😀")
    sample_map.load(db, tmp_path)
    add_review(db)
    backup = tmp_path / "osmq.backup"
    assert cli(db, "db", "backup", backup).status == 0
    assert backup.stat().st_mode & 0o077 == 0
    with blank_database_factory() as url, Database(url) as restored_db:
        assert cli(url, "db", "restore", backup).status == 0
        assert read_all_tables(restored_db) == read_all_tables(db)
        assert list_indexes(restored_db) == list_indexes(db)
        add_review(restored_db)
        assert len(restored_db.fetch_rows("osmq.reviews")) == 2


def test_restore_backup_with_damaged_file_changes_nothing(db, cli, tmp_path):
    backup = tmp_path / "osmq.backup"
    cli(db, "db", "backup", backup)
    add_review(db)
    content = backup.read_bytes()
    middle = content.index(b"settings") + 60
    for damaged in (content[:-100], content[:middle] + bytes(20) + content[middle + 20 :]):
        backup.write_bytes(damaged)
        assert cli(db, "db", "restore", backup, "--yes").status == 1
        assert len(db.fetch_rows("osmq.reviews")) == 1


def test_write_backup_refuses_to_overwrite_other_file(db, cli, tmp_path):
    extract = tmp_path / "region.osm.pbf"
    extract.write_text("map data")
    assert cli(db, "db", "backup", extract).status == 1
    assert extract.read_text() == "map data"
