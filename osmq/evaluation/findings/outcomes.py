"""Determines what happened to each finding by the date of a later map."""

from dataclasses import dataclass
from itertools import chain

from psycopg.sql import SQL

from osmq import pipeline
from osmq.db import Database, Row
from osmq.db.composition import Relation, compose_column_list, compose_relation
from osmq.db.tables.findings import findings

_COPIED_COLUMNS = [column.name for column in findings.columns if not column.computed]


@dataclass(frozen=True)
class Backtest:
    unit_count: int
    corrected_count: int
    # The rows of sql/evaluation/scripts/backtest_list_outcomes.sql, by descending priority.
    outcomes: list[Row]


def compare_with_later_map(db: Database, later_db: Database) -> Backtest:
    """Compare the findings in `db` with the map in `later_db`, whose findings are replaced."""
    # Crowd reports describe transient events, and traces are not available for the later date.
    stage_names = [stage.name for stage in pipeline.select_stages() if stage.name not in ("reports", "traces")]
    geometric_ids = {name: _list_geometric_findings(db, name) for name in stage_names}
    fixed_ids = _find_fixed_faults(db, later_db, geometric_ids)
    with db.transaction():
        db.execute_script("evaluation/backtest_begin")
        columns = ["osm_type", "osm_id", "tags", "node_ids"]
        _transfer_rows(later_db, "osmq_internal.tagged_objects", db, "pg_temp.later_objects", columns)
        [counts] = db.execute_script("evaluation/backtest_compare_objects")
        outcomes = db.execute_script(
            "evaluation/backtest_list_outcomes",
            geometric_ids=[*chain(*geometric_ids.values())],
            fixed_ids=fixed_ids,
            stages=stage_names,
        )
    return Backtest(counts["unit_count"], counts["corrected_count"], outcomes)


def _list_geometric_findings(db: Database, stage_name: str) -> list[int]:
    """Return the ids of the open findings that no tag change decides. A trap is also fixed by reversing its way."""
    rows = db.fetch_rows(findings, stage=stage_name, state="open")
    return [row["finding_id"] for row in rows if stage_name == "routing" or not (row["tag_key"] or row["edits"])]


def _find_fixed_faults(db: Database, later_db: Database, ids_by_stage: dict[str, list[int]]) -> list[int]:
    """Return those of the finding ids whose fault their stage no longer finds in `later_db`."""
    fixed_ids = []
    for stage_name, finding_ids in ids_by_stage.items():
        if finding_ids:
            pipeline.refresh_stages(later_db, [stage_name])
            with later_db.transaction() as transaction:
                transaction.force_rollback = True
                later_db.delete_rows(findings)
                _transfer_rows(db, findings, later_db, findings, _COPIED_COLUMNS)
                rows = later_db.fetch_rows("osmq_internal.find_fixed_findings", [stage_name, finding_ids])
                fixed_ids += [row["find_fixed_findings"] for row in rows]
    return fixed_ids


def _transfer_rows(
    source_db: Database, source: Relation, target_db: Database, target: Relation, columns: list[str]
) -> None:
    column_list = compose_column_list(columns)
    read_statement = SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(column_list, compose_relation(source))
    write_statement = SQL("COPY {} ({}) FROM STDIN").format(compose_relation(target), column_list)
    with (
        source_db.connection.cursor().copy(read_statement) as reader,
        target_db.connection.cursor().copy(write_statement) as writer,
    ):
        for line in reader:
            writer.write(line)
