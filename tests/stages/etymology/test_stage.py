import json

import pytest

from osmq import pipeline
from osmq.db.tables import etymology as tables
from osmq.ingest import changes
from osmq.stages.etymology import features, scoring
from osmq.stages.etymology.model import list_feature_names, load_pretrained_model
from tests.maps import MapBuilder
from tests.streets import (
    FAR_TOWN,
    ITEMS,
    KEY,
    NEAR_TOWN,
    add_street,
    build_map,
    fetch_by_name,
    fetch_edits,
    load_and_refresh,
    refresh_stage,
    review_finding,
)
from tests.wikidata_items import (
    build_item,
    build_person,
    build_redirect,
    load_items,
)


@pytest.fixture(scope="module")
def scored_db(database_factory, tmp_path_factory):
    builder = build_map("Goethestraße", "Sandstraße", "Weststraße", "Zirnbaldstraße", "Am Anger")
    add_street(builder, "Goethestraße", east=500, row=0)
    add_street(builder, "Goethestraße", east=5_000, row=0)
    add_street(builder, "Clara-Schumann-Straße", "Q7")
    add_street(builder, "Ludwig-Uhland-Weg", "Q999999")
    add_street(builder, "Karl-Marx-Allee", "Q8;Q77", row=9)
    add_street(builder, "Karl-Marx-Allee", east=200, row=9)
    builder.add_relation([("w", add_street(builder, "Uhlandstraße"), "street")], {KEY: "Q7"}, type="associatedStreet")
    add_street(builder, "Goetheplatz", "Q7")
    with database_factory() as db:
        load_and_refresh(db, tmp_path_factory.mktemp("map"), builder)
        db.connection.execute("SET search_path = ''")
        yield db


@pytest.fixture(scope="module")
def empty_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture
def db(empty_db):
    with empty_db.connection.transaction(force_rollback=True):
        yield empty_db


def test_street_persons_links_persons_but_not_common_nouns(scored_db):
    assert fetch_by_name(scored_db, "osmq.street_persons", "qid") == {
        "Goethestraße": "Q1", "Goetheplatz": "Q1", "Zirnbaldstraße": "Q5", "Clara-Schumann-Straße": "Q3",
        "Ludwig-Uhland-Weg": "Q7", "Uhlandstraße": "Q7", "Karl-Marx-Allee": "Q8",
    }  # fmt: skip


def test_street_persons_has_evidence(scored_db):
    evidence = scored_db.fetch_row("osmq.street_persons", name="Zirnbaldstraße")["evidence"]

    assert (evidence["match"], evidence["born_km"], evidence["rivals"][0]["qid"]) == ("surname", 0, "Q6")


@pytest.mark.parametrize(
    ("name", "expected"), [("Ludwig-Uhland-Weg", "unresolved"), ("Uhlandstraße", "agrees"), ("Goetheplatz", "differs")]
)
def test_street_persons_compares_tag(scored_db, name, expected):
    assert scored_db.fetch_row("osmq.street_persons", name=name)["tag_status"] == expected


def test_find_streets_clusters_ways_by_distance(scored_db):
    rows = scored_db.fetch_rows("osmq.street_persons", name="Goethestraße")

    assert sorted(row["way_ids"] for row in rows) == [[1, 6], [7]]


def test_honoured_prefers_tags_to_links(scored_db):
    rows = scored_db.fetch_rows("osmq.honoured")

    assert {(row["grouping"], row["value"]): (row["streets"], row["persons"]) for row in rows} == {
        ("sex", "male"): (7, 4), ("occupation", "writer"): (7, 4), ("field", "literature"): (7, 4),
        ("century", "18"): (5, 2), ("century", "19"): (2, 2),
    }  # fmt: skip


def test_findings_propose_missing_tags_and_question_only_full_names(scored_db):
    assert fetch_by_name(scored_db, "osmq_data.findings", "kind", "current_value", "suggested_value", "pattern") == {
        "Goethestraße": ("namesake_missing", None, "Q1", "surname"),
        "Zirnbaldstraße": ("namesake_missing", None, "Q5", "surname"),
        "Karl-Marx-Allee": ("namesake_missing", None, "Q8;Q77", "partly tagged"),
        "Clara-Schumann-Straße": ("namesake_doubtful", "Q7", "Q3", "full name"),
    }


def test_findings_state_facts_in_reason(scored_db):
    reasons = fetch_by_name(scored_db, "osmq.findings", "reason")

    assert reasons["Karl-Marx-Allee"].startswith("The tag is missing on 1 of the street's 2 ways; the name matches")
    assert reasons["Clara-Schumann-Straße"] == (
        "Tagged as named after Ludwig Uhland (1787–1862), but the name matches the full name of "
        "Clara Schumann (1819–1896), who was born within 2 km."
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Karl-Marx-Allee", [("way", 11, KEY, None, "Q8;Q77")]),
        ("Clara-Schumann-Straße", [("way", 8, KEY, "Q7", "Q3")]),
    ],
)
def test_finding_edits_cover_only_ways_without_proposed_value(scored_db, name, expected):
    assert fetch_edits(scored_db, name) == expected


def test_findings_sink_after_dismissals_of_same_pattern(db, tmp_path):
    load_and_refresh(db, tmp_path, build_map("Goethestraße", "Uhlandstraße", "Karl-Marx-Allee"))
    before = fetch_by_name(db, "osmq.findings", "confidence")

    review_finding(db, "Goethestraße", "dismissed")

    after = fetch_by_name(db, "osmq.findings", "confidence")
    assert after["Uhlandstraße"] < before["Uhlandstraße"]
    assert after["Karl-Marx-Allee"] == before["Karl-Marx-Allee"]


def test_read_features_matches_pretrained_feature_names(scored_db):
    assert list_feature_names(features.read_features(scored_db)) == load_pretrained_model().feature_names.tolist()


@pytest.mark.parametrize("street_ids", [[], [1], [5]])
def test_write_predictions_keeps_other_streets(scored_db, street_ids):
    expected = sorted(scored_db.fetch_rows(tables.street_links), key=str)

    scoring.write_predictions(scored_db, street_ids)

    assert sorted(scored_db.fetch_rows(tables.street_links), key=str) == expected


def test_evaluate_stage_scores_all_methods(scored_db, cli):
    result = json.loads(cli(scored_db, "evaluate", "etymology", "--json", "--trees", 3).out)

    counts = {row["method"]: (row["links"], row["right"]) for row in result["tags"]}
    assert counts["osmq"] == counts["baseline"] == (5, 2)
    assert "paper" in counts
    assert result["streets"][0]["answer_unresolved"] == 1


@pytest.mark.parametrize(
    ("name", "items"),
    [(None, ITEMS), ("Am Anger", ITEMS), ("42", ITEMS), ("Goethestraße", ITEMS[:2])],
    ids=["no_street", "no_candidate", "no_key", "no_person"],
)
def test_refresh_accepts_empty_candidate_set(db, tmp_path, name, items):
    builder = MapBuilder()
    builder.add_way([(0, 0), (100, 0)], {"name": name, KEY: "Q1"} if name else {}, highway="residential")

    load_and_refresh(db, tmp_path, builder, items)

    assert db.fetch_rows("osmq.street_persons") == []


def test_refresh_applies_reviews_and_closes_tagged_street(db, tmp_path):
    builder = build_map("Goethestraße", "Karl-Marx-Allee", "Uhlandstraße")
    load_and_refresh(db, tmp_path, builder)
    review_finding(db, "Karl-Marx-Allee", "dismissed")
    review_finding(db, "Uhlandstraße", "confirmed")
    builder.ways[1][1][KEY] = "Q1"

    load_and_refresh(db, tmp_path, builder)

    expected = {"Goethestraße": "fixed", "Karl-Marx-Allee": "dismissed", "Uhlandstraße": "confirmed"}
    assert fetch_by_name(db, "osmq.findings", "status") == expected
    assert fetch_by_name(db, "osmq.street_namesakes", "source") == {"Goethestraße": "tag", "Uhlandstraße": "review"}
    assert sorted(row["is_namesake"] for row in db.fetch_rows("osmq_internal.candidate_labels")) == [False, True, True]


def test_refresh_uses_corrected_value_as_label(db, tmp_path):
    load_and_refresh(db, tmp_path, build_map("Zirnbaldstraße"))
    db.call_function("osmq.review_with_value", [db.fetch_row("osmq.findings")["finding_id"]], "Q6")

    refresh_stage(db)

    assert fetch_by_name(db, "osmq.street_namesakes", "qid", "source") == {"Zirnbaldstraße": ("Q6", "review")}
    assert db.fetch_rows("osmq.street_persons") == []
    assert fetch_edits(db, "Zirnbaldstraße") == [("way", 1, KEY, None, "Q6")]


@pytest.mark.parametrize(
    ("verdict", "new_name", "expected_finding", "expected_namesakes"),
    [
        ("dismissed", "Karl-Marx-Allee", ("Q8", "open"), [("Q8", "model")]),
        ("confirmed", "Karl-Marx-Allee", ("Q8", "open"), [("Q8", "model")]),
        ("dismissed", "Goethestrasse", ("Q1", "dismissed"), []),
        ("confirmed", "Goethestrasse", ("Q1", "confirmed"), [("Q1", "review")]),
        ("confirmed", "Am Anger", ("Q1", "fixed"), []),
    ],
)
def test_refresh_keeps_review_after_rename_only_for_same_person(
    db, tmp_path, verdict, new_name, expected_finding, expected_namesakes
):
    load_and_refresh(db, tmp_path, build_map("Goethestraße"))
    review_finding(db, "Goethestraße", verdict)

    load_and_refresh(db, tmp_path, build_map(new_name))

    assert [(row["suggested_value"], row["status"]) for row in db.fetch_rows("osmq.findings")] == [expected_finding]
    assert [(row["qid"], row["source"]) for row in db.fetch_rows("osmq.street_namesakes")] == expected_namesakes


def test_refresh_resolves_redirected_tag(db, tmp_path):
    builder = MapBuilder()
    add_street(builder, "Karl-Marx-Allee", "Q88")
    add_street(builder, "Karl-Marx-Allee")
    load_and_refresh(db, tmp_path, builder)

    load_items(db, tmp_path, [build_redirect(88, 8)])
    refresh_stage(db)

    assert db.fetch_row("osmq.street_persons")["tag_status"] == "agrees"
    assert fetch_edits(db, "Karl-Marx-Allee") == [("way", 2, KEY, None, "Q8")]


def test_find_candidates_finds_obscure_local_person_across_antimeridian(db, tmp_path):
    builder = MapBuilder(179.999, -17.0)
    builder.add_way([(0, 0), (100, 0)], highway="residential", name="Zirnbald Street")
    builder.nodes[builder.add_node((1, 1))] = (-179.9999, -17.0), {}
    builder.nodes[builder.add_node((2, 2))] = (-179.999, -17.0), {}
    builder.add_way([(1, 1), (2, 2)], highway="residential", name="Zirnbald Street")
    items = [build_person(100 + i, f"P{'x' * i} Zirnbald", sitelink_count=9, P19=FAR_TOWN) for i in range(1, 31)]
    items += [build_person(5, "Anna Zirnbald", sitelink_count=4, P119=NEAR_TOWN), ITEMS[1]]

    load_and_refresh(db, tmp_path, builder, [*items, build_item(NEAR_TOWN, "Here", P625=(-179.95, -17.0))])

    [candidate] = db.fetch_rows(tables.street_candidates, rank=1)
    assert (candidate["qid"], round(candidate["nearest_km"])) == (5, 5)


def test_apply_edits_relinks_only_edited_names(db, tmp_path):
    load_and_refresh(db, tmp_path, build_map("Goethestraße", "Uhlandstraße", "Karl-Marx-Allee"))
    (tmp_path / "edit.osc").write_text(
        '<osmChange version="0.6"><modify><way id="1" version="2"><nd ref="1"/><nd ref="2"/>'
        '<tag k="highway" v="residential"/><tag k="name" v="Clara-Schumann-Weg"/></way></modify>'
        '<delete><way id="2" version="2"/></delete></osmChange>'
    )
    changes.load_files(db, [tmp_path / "edit.osc"])
    unedited_link = db.fetch_row("osmq.street_persons", name="Karl-Marx-Allee")

    scoring.apply_edits(db, 0)

    assert fetch_by_name(db, "osmq.street_persons", "qid") == {"Clara-Schumann-Weg": "Q3", "Karl-Marx-Allee": "Q8"}
    assert db.fetch_row("osmq.street_persons", name="Karl-Marx-Allee") == unedited_link


def test_summary_gives_causes_of_missing_links(db, tmp_path):
    builder = build_map("Sandstraße", "Am Anger", "شارع النصر")
    add_street(builder, "Mirauweg", "Q999")

    load_and_refresh(db, tmp_path, builder)

    lines = pipeline.get_stage_summary(db, "etymology")
    assert [line.partition(", at 0.")[0] for line in lines] == [
        "0 of 4 streets linked to a person; 0 of those are not tagged yet",
        "Names that match none of the 8 loaded persons: 3",
        "Names in a script that is read only through a tag such as name:en: 1",
        "Matches below etymology.min_probability (0.65) or dismissed: 1; the best is Sandstraße to George Sand",
        "Tagged ids that are no loaded person or place: 1 of 1",
        "To load local persons and tagged ids: osmq ingest wikidata --online --contact ADDRESS, or the full dump",
    ]
