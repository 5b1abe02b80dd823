"""Links from other tags and from Wikidata's statements, to several persons, and in other scripts."""

import pytest

from osmq.db.tables import etymology as tables
from osmq.evaluation.etymology import evaluate_stage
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
)
from tests.wikidata_items import STREET, build_item, build_person, build_statement

FORMER_NAMESAKE = build_statement(8, end_time="1991")
NEARBY_STREET = {"P31": STREET, "P625": (10.001, 50.0)}
MORE_ITEMS = [
    build_person(10, "Hans Scholl", 1918, 1943, P19=NEAR_TOWN),
    build_person(11, "Sophie Scholl", 1921, 1943, 60, P19=NEAR_TOWN),
    build_person(12, "Maxim Gorky", 1868, 1936, 100, P19=FAR_TOWN),
    build_person(13, "José Ortega y Gasset", 1883, 1955, 70, P19=NEAR_TOWN),
    build_person(14, "Eleftherios Venizelos", 1864, 1936, 60, P19=NEAR_TOWN),
    build_person(15, "Rosa Quellmann", P569=build_statement("2000", precision=7), P570="somevalue"),
    build_item(50, "Zirnbaldstraße", P138=6, **NEARBY_STREET),
    build_item(51, "Uhlandstraße", P31=STREET, P138=1, P625=(11.0, 50.0)),
    build_item(52, "Am Anger", P138=FORMER_NAMESAKE, **NEARBY_STREET),
    build_item(53, "Am Bach", P138=[FORMER_NAMESAKE, 3], **NEARBY_STREET),
    build_item(54, "Another name", P31=STREET, P138=[1, 7]),
]
OTHER_TAGS = {
    "Zirnbaldweg": {"name:etymology": "Pedro Zirnbald"},
    "Goetheweg": {"name:etymology:wikipedia": "de:Otto Goethe (Bäcker)"},
    "Marxweg": {"name:etymology:wikipedia": "de:Marx (Friedeburg)"},
    "Musikerweg": {"name:etymology": "Clara Schumann;Ludwig Uhland"},
    "Dichterweg": {"wikidata": "Q54"},
    "Kapitalweg": {"wikidata": "Q8"},
    "شارع ماركس": {"name:en": "Karl Marx Street"},
    "Westweg": {"name:etymology:wikipedia": "de:Ludwig Uhland", KEY: "Q7"},
}


@pytest.fixture(scope="module")
def scored_db(database_factory, tmp_path_factory):
    builder = build_map(
        "Zirnbaldstraße", "Uhlandstraße", "Am Anger", "Am Bach", "Hans-und-Sophie-Scholl-Weg",
        "Calle Ortega y Gasset", "Gorkistraße", "Горького Максима улица", "Ελευθερίου Βενιζέλου", "Rosa-Quellmann-Weg",
        "Geschwister-Scholl-Platz", "Hans-und-Ida-Scholl-Weg",
    )  # fmt: skip
    for name, tags in OTHER_TAGS.items():
        add_street(builder, name, other_tags=tags)
    builder.add_node((0, 3_000), place="village", name="Uhland")
    add_street(builder, "Clara-Schumann-Straße", "Q7", row=30)
    members = [("w", add_street(builder, "Clara-Schumann-Straße", row=31), "street")]
    builder.add_relation(members, {KEY: "Q7"}, type="associatedStreet")
    with database_factory() as db:
        load_and_refresh(db, tmp_path_factory.mktemp("map"), builder, ITEMS + MORE_ITEMS)
        yield db


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Zirnbaldweg", "Q6"),
        ("Goetheweg", None),
        ("Marxweg", None),
        ("Musikerweg", "Q3;Q7"),
        ("Dichterweg", "Q1;Q7"),
        ("Kapitalweg", "Q8"),
        ("شارع ماركس", "Q8"),
        ("Zirnbaldstraße", "Q6"),
        ("Am Anger", None),
        ("Am Bach", "Q3"),
        ("Hans-und-Sophie-Scholl-Weg", "Q10;Q11"),
        ("Geschwister-Scholl-Platz", "Q11;Q10"),
        ("Calle Ortega y Gasset", "Q13"),
        ("Gorkistraße", "Q12"),
        ("Горького Максима улица", "Q12"),
        ("Ελευθερίου Βενιζέλου", "Q14"),
    ],
)
def test_findings_propose_namesakes(scored_db, name, expected):
    assert fetch_by_name(scored_db, "osmq.findings", "suggested_value").get(name) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Zirnbaldweg", "; name:etymology matches the full name of Pedro Zirnbald (1810–1880), who is in 14"),
        ("Dichterweg", "; Wikidata links the street to Johann Wolfgang von Goethe (1749–1832) and Ludwig Uhland"),
        ("Hans-und-Ida-Scholl-Weg", " The name refers to a further person."),
    ],
)
def test_findings_name_evidence_in_reason(scored_db, name, expected):
    assert expected in scored_db.fetch_row("osmq.findings", name=name)["reason"]


def test_street_namesakes_has_row_per_person(scored_db):
    rows = scored_db.fetch_rows("osmq.street_namesakes", name="Hans-und-Sophie-Scholl-Weg")

    assert sorted(row["qid"] for row in rows) == ["Q10", "Q11"]


def test_street_labels_omit_distant_wikidata_street_and_former_namesake(scored_db):
    rows = scored_db.fetch_rows("osmq.street_namesakes", source="wikidata")

    assert {row["name"] for row in rows} == {"Zirnbaldstraße", "Am Bach", "Dichterweg", "Kapitalweg"}


def test_finding_edits_change_relation_that_carries_tag(scored_db):
    expected = [("relation", 1, KEY, "Q7", "Q3"), ("way", 21, KEY, "Q7", "Q3")]

    assert fetch_edits(scored_db, "Clara-Schumann-Straße") == expected


def test_refresh_shows_no_year_for_imprecise_date(scored_db):
    assert scored_db.fetch_row("osmq.street_persons", qid="Q15")["birth_year"] is None
    assert scored_db.fetch_row("osmq.street_namesakes", qid="Q15")["century"] == 20
    assert not scored_db.fetch_row(tables.street_candidates, qid=15)["is_living"]


def test_find_candidates_flags_name_of_nearby_settlement(scored_db):
    assert scored_db.fetch_row(tables.street_candidates, street_id=2, qid=7)["word_class"] == "toponymic"


def test_evaluate_stage_hides_other_tags(scored_db):
    [scores, *_] = evaluate_stage(scored_db, tree_count=1).to_dict()["tags"]

    assert (scores["method"], scores["right"]) == ("osmq", 0)
    assert scored_db.fetch_row(tables.street_candidates, street_id=20)["source_key"] == "name:etymology:wikipedia"
