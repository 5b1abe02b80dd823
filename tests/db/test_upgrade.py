import secrets

import psycopg
import pytest

from osmq.db import Database, connect, upgrade
from osmq.db.connection import replace_url_parts
from osmq.errors import OsmqError
from tests.maps import MapBuilder


def make_outdated(db):
    db.connection.execute("UPDATE osmq_data.installation SET digest = 'older'")


def test_an_analysts_objects_survive_an_upgrade(db, tmp_path):
    town = MapBuilder()
    town.add_way([(0, 0), (100, 0)], highway="primary", lanes="2")
    town.load(db, tmp_path)
    db.connection.execute(
        """CREATE VIEW public.mine AS SELECT osmq.lanes(tags) FROM osmq.roads;
        CREATE VIEW osmq.beside AS SELECT count(*) FROM osmq.roads;
        CREATE VIEW osmq.retired AS SELECT 1 AS one;
        UPDATE osmq_data.installation SET public_names = public_names || '{osmq.retired}';
        UPDATE osmq.settings SET value = 0.9 WHERE name = 'roadtype.min_confidence'"""
    )
    make_outdated(db)
    with connect(db.url) as upgraded:
        assert upgraded.fetch_row("osmq.installation")["digest"] != "older"
        assert upgraded.fetch_rows("public.mine") == [{"lanes": 2}]
        assert upgraded.fetch_rows("osmq.beside") == [{"count": 1}]
        assert upgraded.call_function("pg_catalog.to_regclass", "osmq.retired") is None
        assert upgraded.call_function("osmq.setting", "roadtype.min_confidence") == 0.9


def test_a_view_on_the_internal_schema_is_named_not_dropped(db, cli):
    db.connection.execute("CREATE VIEW public.mine AS TABLE osmq_internal.areas")
    make_outdated(db)
    outcome = cli(db, "status")
    assert (outcome.status, "public.mine" in outcome.err) == (1, True)
    assert db.fetch_rows("public.mine") == db.fetch_rows("osmq.roads") == []


def test_an_open_transaction_that_blocks_an_upgrade_is_named(db, monkeypatch):
    monkeypatch.setattr(upgrade, "LOCK_ATTEMPTS", 1)
    make_outdated(db)
    with psycopg.connect(db.url, application_name="QGIS") as reader:
        reader.execute("TABLE osmq.roads")
        with pytest.raises(OsmqError, match="blocked by an open transaction: QGIS"):
            connect(db.url)
    assert db.fetch_row("osmq.installation")["digest"] == "older"


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE osmq_data.installation SET version = '99.0.0'",
        "UPDATE osmq_data.installation SET digest = ''; UPDATE osmq_data.alembic_version SET version_num = 'later'",
    ],
)
def test_a_database_from_a_newer_osmq_is_refused(db, change):
    db.connection.execute(change)
    with pytest.raises(OsmqError, match="newer"):
        connect(db.url)


def test_an_ordinary_role_beside_other_peoples_tables(server, blank_database_factory, tmp_path, cli):
    role = f"osmq_test_{secrets.token_hex(4)}"
    server.connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
    try:
        with blank_database_factory() as admin_url, Database(admin_url) as admin:
            url = replace_url_parts(admin_url, login=(role, role))
            with pytest.raises(OsmqError, match="CREATE EXTENSION postgis;"):
                connect(url)
            admin.connection.execute(
                """CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis; GRANT USAGE ON SCHEMA gis TO PUBLIC;
                CREATE TABLE public.ways AS SELECT 'theirs' AS owner"""
            )
            with pytest.raises(OsmqError, match="GRANT CREATE ON DATABASE") as refusal:
                connect(url)
            admin.connection.execute(str(refusal.value).rpartition("run: ")[2])
            town = MapBuilder()
            town.add_way([(0, 0), (100, 0)], highway="primary")
            assert cli(url, "run", town.write(tmp_path / "town.osm")).status == 0
            assert len(admin.fetch_rows("osmq.roads")) == 1
            assert "CREATE ROLE" in cli(url, "db", "url", "--analyst").err
            admin.drop_target(url)
            assert admin.call_function("pg_catalog.to_regnamespace", "osmq_data") is None
            assert admin.fetch_rows("public.ways") == [{"owner": "theirs"}]
    finally:
        server.connection.execute(f"DROP ROLE {role}")


def test_a_failed_connection_does_not_show_the_password(server, cli):
    outcome = cli(replace_url_parts(server.url, "osmq_test_absent", ("nobody", "hunter2")), "status")
    assert (outcome.status, "hunter2" in outcome.err, "Traceback" in outcome.err) == (1, False, False)
