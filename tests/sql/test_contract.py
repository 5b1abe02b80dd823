"""What holds for every public view and function."""

import psycopg
import pytest

from osmq.db import Database, admin
from osmq.pipeline.planning import StageRecord
from osmq.pipeline.runner import record_run
from osmq.pipeline.states import write_stage_record

PRIVATE_VIEWS = {"contributor_reputation", "trace_slices", "trace_matches", "trace_trips", "trace_distances"}


def fetch_names(sql, query):
    return sql(f"SELECT ARRAY({query})::text[]")


def test_public_objects_have_comments(sql):
    assert not fetch_names(
        sql,
        """SELECT relname || '.' || attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = 'osmq'::regnamespace
            AND (col_description(c.oid, attnum) IS NULL OR obj_description(c.oid, 'pg_class') IS NULL)
        UNION ALL
        SELECT proname FROM pg_proc
        WHERE pronamespace = 'osmq'::regnamespace AND obj_description(oid, 'pg_proc') IS NULL""",
    )


def test_geometry_views_have_integer_key_and_typed_geom(sql):
    assert "roads" in fetch_names(sql, "SELECT f_table_name FROM public.geometry_columns WHERE f_table_schema = 'osmq'")
    assert not fetch_names(
        sql,
        """SELECT f_table_name FROM public.geometry_columns
        JOIN pg_attribute ON attrelid = format('%I.%I', f_table_schema, f_table_name)::regclass AND attnum = 1
        WHERE f_table_schema = 'osmq' AND f_table_name <> 'objects'
            AND (f_geometry_column <> 'geom' OR type = 'GEOMETRY' OR srid <> 4326
            OR atttypid NOT IN ('int4'::regtype, 'int8'::regtype))""",
    )


def test_analyst_role_reads_only_public_views(db):
    views = {row["viewname"] for row in db.fetch_rows("pg_catalog.pg_views", schemaname="osmq")}
    with Database(admin.get_role_url(db, "analyst")) as analyst_db:
        analyst_db.connection.execute("SET search_path = ''")
        readable = {
            view
            for view in views
            if analyst_db.call_function("pg_catalog.has_table_privilege", f"osmq.{view}", "SELECT")
        }
        assert {"roads", "findings", "road_features"} <= readable <= views - PRIVATE_VIEWS
        for view in readable:
            assert "uid" not in analyst_db.read_columns(f"osmq.{view}")
        for statement in (
            "TABLE osmq_data.ways",
            "UPDATE osmq.settings SET value = 1",
            "SELECT osmq.review('{1}', 'open')",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                analyst_db.connection.execute(statement)


def test_analyst_role_reads_no_error_message(db):
    message = "/home/ada/rides/to-clinic.gpx is damaged."
    record_run(db, db.call_function("pg_catalog.now"), [message])
    write_stage_record(db, "traces", StageRecord("failed", message, {}, 0), 1)

    with Database(admin.get_role_url(db, "analyst")) as analyst_db:
        for view, column in (("osmq.runs", "error"), ("osmq.stages", "message")):
            assert db.fetch_row(view)[column] == message
            assert analyst_db.fetch_row(view)[column] == "Failed. The owner can read the message."


def test_setting_rejects_unknown_name(sql):
    with pytest.raises(psycopg.errors.RaiseException, match=r"there is no setting tags\.nonsense"):
        sql("SELECT osmq.setting('tags.nonsense')")
