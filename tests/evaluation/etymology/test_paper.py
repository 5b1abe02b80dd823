import numpy as np
import pytest

from osmq.db.tables import etymology as tables
from osmq.evaluation.etymology import paper
from osmq.evaluation.etymology.links import Link, Namesake, compute_link_metrics
from tests.maps import MapBuilder
from tests.wikidata_items import build_item, build_person, load_items

GERMANY = 183
BERLIN = 64
MITTE = 2013767
HANOVER = 1715
PARIS = 90
ITEMS = [
    build_item(GERMANY, "Germany", P625=(10.0, 51.0)),
    build_item(BERLIN, "Berlin", P625=(13.4, 52.5), P131=GERMANY),
    build_item(MITTE, "Mitte", P131=BERLIN),
    build_item(HANOVER, "Hanover", P131=GERMANY),
    build_item(PARIS, "Paris", P625=(2.3, 48.9), P131=PARIS),
    build_item(20, "Wilhelm", P31=12308941),
    build_person(
        1, "Friedrich Wilhelm I.", sitelink_count=5, P735=20, P106=82955, P19=BERLIN, P20=PARIS, P937=[HANOVER, MITTE]
    ),
    build_person(2, "Wilhelm Busch", sitelink_count=9, P19=HANOVER),
    build_person(3, "Paul Wilhelm", sitelink_count=2, aliases={"de": "Wilhelm"}),
    build_person(4, "Harry Pott"),
]


@pytest.fixture(scope="module")
def berlin_db(database_factory, tmp_path_factory):
    directory, builder = tmp_path_factory.mktemp("berlin"), MapBuilder(13.4, 52.5)
    builder.add_way([(0, 0), (100, 0)], highway="primary", name="Wilhelmstraße")
    builder.add_way([(0, 3_000), (100, 3_000)], highway="primary", name="Am Wilhelm-Platz")
    builder.add_way([(0, 100), (100, 100)], highway="primary", name="Bürgermeister-Pott-Weg")
    members = [("w", builder.add_box((-500, -500), (1_000, 1_000)), "outer")]
    builder.add_relation(members, type="boundary", boundary="administrative", admin_level="9", wikidata=f"Q{MITTE}")
    with database_factory() as db:
        builder.load(db, directory)
        load_items(db, directory, ITEMS)
        db.execute_script("etymology/find_streets", names=None)
        yield db


@pytest.fixture(scope="module")
def candidates(berlin_db):
    return paper.find_paper_candidates(berlin_db)


def get_values(candidates, street_id, qid, *names):
    [index] = np.flatnonzero((candidates["street_id"] == street_id) & (candidates["qid"] == qid))
    return [np.asarray(candidates[name][index]).tolist() for name in names]


def get_linked_qids(links):
    return {street_id: link.qids[0] for street_id, link in links.items()}


def test_find_paper_candidates_reproduces_containment_example(candidates):
    assert get_values(candidates, 1, 1, "born", "died", "buried", "educated", "worked") == [0.5, 0, 0, 0, 0.75]


def test_find_paper_candidates_locates_street_outside_boundaries_by_town(candidates):
    assert get_values(candidates, 2, 1, "born") == pytest.approx([2 / 3])


def test_find_paper_candidates_computes_person_features(candidates):
    assert get_values(candidates, 1, 1, "link_count", "occupations") == [5, [1] + [0] * 19]


@pytest.mark.parametrize(("qid", "expected"), [(1, [False, True, False, False]), (3, [False, False, True, True])])
def test_find_paper_candidates_flags_matched_name_parts(candidates, qid, expected):
    assert get_values(candidates, 1, qid, "full_name", "first_name", "last_name", "alias") == expected


def test_build_paper_matrix_has_30_features(candidates):
    assert paper.build_paper_matrix(candidates).shape == (7, 30)


def test_predict_pop_rank_links_ranks_by_sitelinks(candidates):
    assert get_linked_qids(paper.predict_pop_rank_links(candidates)) == {1: 2, 2: 2, 3: 4}


def test_predict_pop_rank_links_prefers_link_counts(berlin_db):
    with berlin_db.connection.transaction(force_rollback=True):
        berlin_db.copy_rows(tables.wikidata_link_counts, {"qid": [3], "links": [50]})

        assert paper.predict_pop_rank_links(paper.find_paper_candidates(berlin_db))[1].qids == (3,)


@pytest.mark.parametrize(("training_id", "test_id", "expected"), [(1, 2, {2: 1}), (0, 2, {}), (1, 0, {})])
def test_predict_forest_links_needs_training_and_test_rows(candidates, training_id, test_id, expected):
    masks = candidates["street_id"] == training_id, candidates["street_id"] == test_id

    assert get_linked_qids(paper.predict_forest_links(candidates, {1: Namesake([1], True)}, *masks, 50)) == expected


def test_compute_link_metrics_counts_recall_on_loaded_persons():
    loaded = {1: Namesake([7, 8], True), 2: Namesake([9], True), 6: Namesake([2], True)}
    ground_truth = loaded | {3: Namesake([], False), 4: Namesake([5], False)}

    metrics = compute_link_metrics({1: Link((8,), 1)} | dict.fromkeys([2, 3, 4, 5], Link((1,), 1)), ground_truth)

    assert (metrics["precision"], metrics["recall"]) == (1 / 4, 1 / 3)
