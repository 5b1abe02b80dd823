"""What holds for every stage."""

import ast
from importlib import import_module

import pytest

from osmq import paths
from osmq.pipeline import select_stages

STAGES = pytest.mark.parametrize("stage", select_stages(), ids=lambda stage: stage.name)
STAGES_WITHOUT_MODEL = ("districts", "checks")

# The tables that a public view reads, through any depth of views and SQL functions.
PUBLIC_TABLES_QUERY = """WITH RECURSIVE dependencies (classid, objid) AS (
        SELECT 'pg_class'::regclass::oid, oid FROM pg_class WHERE relnamespace = 'osmq'::regnamespace
        UNION
        SELECT d.refclassid, d.refobjid
        FROM dependencies AS p
        LEFT JOIN pg_rewrite AS r ON p.classid = 'pg_class'::regclass AND r.ev_class = p.objid
        JOIN pg_depend AS d ON d.objid = coalesce(r.oid, p.objid) AND d.deptype = 'n'
    )
    SELECT oid::regclass::text AS name FROM pg_class
    WHERE oid IN (SELECT objid FROM dependencies) AND relnamespace = 'osmq_data'::regnamespace AND relkind = 'r'"""
WRITTEN_TABLES_QUERY = """SELECT relation::regclass::text AS name FROM pg_locks
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')"""


@STAGES
def test_load_modules_returns_standard_modules(stage):
    names = [module.__name__ for module in vars(stage.load_modules()).values()]
    assert names == [f"osmq.stages.{stage.name}.{name}" for name in ("features", "training", "scoring")]
    if stage.name not in STAGES_WITHOUT_MODEL:
        assert callable(import_module(f"osmq.evaluation.{stage.name}").evaluate_stage)


@pytest.mark.parametrize("stage", [stage for stage in select_stages() if stage.name not in STAGES_WITHOUT_MODEL])
def test_model_module_does_not_import_database(stage):
    tree = ast.parse((paths.PACKAGE_DIRECTORY / "stages" / stage.name / "model.py").read_text())
    imported_names = {alias.name for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert not imported_names & {"Database", "batches", "connect"}


def test_materialize_inputs_writes_no_table_of_public_view(db, stub):
    stub.publish_findings()
    public_tables = {row["name"] for row in db.connection.execute(PUBLIC_TABLES_QUERY)}
    assert "osmq_data.findings" in public_tables
    for stage in select_stages():
        with db.transaction():
            changed_inputs = {*stage.required_inputs, *stage.optional_inputs, "settings", "code"}
            stage.load_modules().features.materialize_inputs(db, changed_inputs)
            written_tables = {row["name"] for row in db.connection.execute(WRITTEN_TABLES_QUERY)}
        assert not written_tables & public_tables, stage.name
