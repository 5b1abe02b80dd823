import psycopg
import pytest
from psycopg.sql import SQL, Identifier

from osmq.stages.trust.model import load_pretrained_model
from tests.histories import HistoryBuilder, get_time

UID = 7_654_321


def build_history():
    history = HistoryBuilder().add_way(1, [1, 2])
    history.begin_upload(10, UID).add_way(1, name="Quay").add_way(2, [3, 4]).add_node(1, north_m=2)
    history.add_relation(1, [("w", 1, "")], {"type": "route"})
    return history.begin_upload(20, 3).add_way(2, highway="service").add_node(3, north_m=2)


def find_tables_with_uid(db):
    tables = [row["tablename"] for row in db.fetch_rows("pg_catalog.pg_tables", schemaname="osmq_data")]
    query = SQL("SELECT FROM osmq_data.{} AS t, jsonb_each(to_jsonb(t)) AS e WHERE e.value = to_jsonb({})")
    return {name for name in tables if db.connection.execute(query.format(Identifier(name), UID)).rowcount}


def test_analyst_reads_road_scores_but_no_contributor(db, tmp_path):
    build_history().load_and_score(db, tmp_path)
    db.connection.execute(
        SQL("SET ROLE {}").format(Identifier(db.call_function("osmq_internal.get_role_name", "analyst")))
    )
    db.connection.execute("SET search_path = ''")
    results = [db.fetch_rows(f"osmq.{view}") for view in ("road_trust", "grid_activity", "trust_cutoffs")]
    results += [db.fetch_rows(f"osmq.{function}_at", [get_time(15)]) for function in ("road_trust", "grid_activity")]
    assert all(results)
    assert str(UID) not in str([*results, db.fetch_rows("osmq.models")])
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.fetch_rows("osmq.contributor_reputation")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.fetch_rows("osmq.contributor_reputation_at", [get_time(15)])


def test_predict_risks_never_names_a_contributor_feature(db, tmp_path):
    build_history().load_and_score(db, tmp_path)
    tags = db.read_columns("osmq_internal.compute_risk_features", arguments=[get_time(20)])
    model = load_pretrained_model()
    original_risks = model.predict_risks(tags)
    raised_risks = model.predict_risks(tags | {"contributor_overturned": tags["contributor_overturned"] + 20})
    assert (raised_risks["correction_risk"] > original_risks["correction_risk"]).all()
    assert raised_risks["main_cause"].tolist() == original_risks["main_cause"].tolist()


def test_erase_contributor_applies_to_all_tables_and_later_loads(db, tmp_path, cli):
    build_history().load_and_score(db, tmp_path)
    assert {"way_history", "ways", "relations", "contributor_reputation"} <= find_tables_with_uid(db)
    result = cli(db, "trust", "erase", UID, "--yes")
    assert result.out.startswith(f"Erased contributor {UID} from 6 versions.")
    assert find_tables_with_uid(db) == {"erased_contributors"}
    assert db.fetch_row("osmq.road_trust", way_id=1)["users"] == 1

    build_history().begin_upload(30, UID).add_way(2, lit="yes").load_and_score(db, tmp_path)
    assert find_tables_with_uid(db) == {"erased_contributors"}
    assert {row["uid"] for row in db.fetch_rows("osmq.contributor_reputation")} == {1, 3}
