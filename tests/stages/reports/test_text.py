import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from osmq.stages.reports.text.corpus import Corpus
from osmq.stages.reports.text.duplicates import Fingerprints, compute_text_hashes, group_similar_texts
from osmq.stages.reports.text.lemmas import Lemmatizer
from osmq.stages.reports.text.mentions import MentionFinder, NameIndex

ROADS = ["Manly Road", "New Cleveland Road", "Castlerea Street"]
TOWNS = ["Manly", "St Lucia", "Bell", "Tulsīpur"]


def find_mentions(text, location=""):
    return MentionFinder(NameIndex.from_names(ROADS + TOWNS, [True] * len(ROADS) + [False] * len(TOWNS))).find_mentions(
        text, location
    )


def test_lemmatize_report_paper_example(sql):
    text = (
        "Access to Stanthorpe town is severely restricted and all residents along Quart Pot Creek "
        "have been ordered to evacuate."
    )
    words = sql("SELECT osmq.without_stop_words(%s)", Lemmatizer().lemmatize_report("Title", text, "Place"))
    assert " ".join(words) == "access stanthorpe town severely restrict resident along quart pot creek order evacuate"


def test_lemmatize_report_short_message():
    lemmatize = Lemmatizer().lemmatize_report
    noise = "3.5 km 9/01/2011 8:00 pm #qldfloods [USER] http://example.org/a"
    assert (
        lemmatize("Bridges down", f"Road closed due to floods {noise}", "Esk") == "bridge down road close due to flood"
    )
    assert lemmatize("Roads Affected", "Not passable", "Gailey Rd") == "road affect not passable gailey rd"
    assert lemmatize("Road", f"Shut {noise}", "Esk") is None


def test_find_mentions_longest_normalized_match():
    mentions = find_mentions("tents for tulsipur, via MANLY RD. today", "Saint Lucia")
    assert [(mention.name, mention.in_location) for mention in mentions] == [
        ("St Lucia", True),
        ("Tulsīpur", False),
        ("Manly Road", False),
    ]


def test_find_mentions_common_noun():
    assert [bool(find_mentions(text)) for text in ("ring the bell", "Bell rang", "flood in Bell")] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("Road Closed-Manly Rd between New Cleveland Rd and Castlerea St", {"Manly Road": "closed"}),
        ("Manly Rd and Castlerea St are flooded", {"Manly Road": "flooded", "Castlerea Street": "flooded"}),
        ("Manly Rd is closed, Castlerea St is open", {"Manly Road": "closed", "Castlerea Street": "open"}),
        ("Manly Rd is not passable, use Castlerea St", {"Manly Road": "closed"}),
        ("Water over Manly Rd at Castlerea St", {"Manly Road": "flooded"}),
        ("Closure of Manly Road", {"Manly Road": "closed"}),
        ("Manly Rd is no longer closed", {"Manly Road": "open"}),
        ("Manly Rd will remain closed", {"Manly Road": "closed"}),
        ("Is Manly Rd closed?", {}),
        ("Manly Rd may be closed later", {}),
        ("The school on Manly Rd is closed", {}),
        ("A house collapsed in Manly Rd", {}),
        ("The shop is closed. Food is handed out on Manly Rd", {}),
    ],
)
def test_find_mentions_road_state(text, states):
    assert {mention.name: mention.road_state for mention in find_mentions(text) if mention.road_state} == states


def test_find_mentions_road_in_location():
    assert [find_mentions(text, "Manly Rd")[0].road_state for text in ("Not passable", "Basement flooded")] == [
        "closed",
        None,
    ]


def test_group_similar_texts_exact_and_near_duplicates():
    text = "water is rising fast in ward 3 and forty families on the roofs need boats"
    corpus = Corpus.from_texts(
        [text, f"RT [USER]: {text.upper()}! http://a.b/c", text.replace("3", "4"), "all is well", ""]
    )
    assert (compute_text_hashes(corpus) == compute_text_hashes(corpus)[0]).tolist() == [True, True, False, False, False]
    assert group_similar_texts([Fingerprints.from_corpus(corpus)]).tolist() == [0, 0, 0, 3, 4]


@settings(max_examples=15)
@given(
    st.lists(st.lists(st.sampled_from(list("abcdefgh")), min_size=1, max_size=6).map(" ".join), min_size=1, max_size=8)
)
def test_group_similar_texts_across_batches(texts):
    groups = group_similar_texts([Fingerprints.from_corpus(Corpus.from_texts(batch)) for batch in (texts, texts[::-1])])
    assert np.array_equal(groups[: len(texts)], groups[len(texts) :][::-1])
