import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from osmq.stages.reports.text.urgency import CONCEPTS, LEXICON_DIRECTORY, score_urgency

PLEAS = {
    "en": "3 people are TRAPPED in the basement",
    "en_negated_rescue": "A family is trapped and has not been rescued",
    "en_need": "There is no doctor here, please help",
    "en_form": "Electricity: no\nInjured: 5",
    "en_unpunctuated": "no water trapped since monday",
    "en_apostrophe": "my father can’t breathe",
    "en_hashtag": "#trapped #roof",
    "es": "Hay una niña atrapada en la escuela",
    "pt": "Minha avó está soterrada",
    "fr": "Des enfants sous les décombres",
    "fr_elision": "Il faut l'ambulance d'urgence",
    "ht": "Gen moun anba dekonb yo",
    "it": "Siamo sotto le macerie",
    "de": "Zwei Personen sind verschüttet",
    "tr": "ENKAZ ALTINDAYIZ",
    "id": "Ibu saya terjebak di rumah",
    "tl": "Saklolo po, nasa bubong kami",
    "sw": "Watu wamekwama chini ya vifusi",
    "ru": "Люди под завалами",
    "uk": "Люди під завалами",
    "ar": "عائلة تحت الأنقاض",
    "fa": "مادرم زیر آوار است",
    "ur": "لوگ ملبے تلے ہیں",
    "hi": "लोग मलबे में फंसे हैं",
    "ne": "तीन जना पुरिएका छन्",
    "bn": "মানুষ আটকা পড়েছে",
    "zh": "有三人被困在楼里",
    "ja": "母が家に閉じ込められています",
}
ROUTINE_TEXTS = [
    "The library opens at ten",
    "We need tents and blankets",
    "No one is trapped and there are no serious injuries",
    "Stuck in traffic again",
    "I'll need the nursery's address",
    "Sin heridos",
    "Il n'y a pas de blessés",
    "Yaralı yok",
    "无人受伤",
    "",
]


@pytest.mark.parametrize("text", PLEAS.values(), ids=PLEAS)
def test_score_urgency_plea(text):
    assert score_urgency([text])[0] >= 0.5


@pytest.mark.parametrize("text", ROUTINE_TEXTS)
def test_score_urgency_routine_text(text):
    assert score_urgency([text])[0] < 0.2


def test_score_urgency_orders_by_danger_to_life():
    texts = ["Trapped, please help", "Trapped", "Trapped man rescued", "We need medicine", "3 dead", "We need food"]
    assert (np.diff(score_urgency(texts)[0]) < 0).all()


def test_score_urgency_plea_at_end_of_long_text():
    assert score_urgency([f"{'And so on. ' * 500} Trapped."])[0] >= 0.5


def test_score_urgency_category():
    assert score_urgency(["Come to the school"], ["Shelter, People Trapped"])[0] >= 0.9


def test_score_urgency_reasons():
    assert score_urgency(["A child is injured and trapped", "Hello"])[1] == ["trapped, injured, vulnerable people", ""]


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(["no", "injured", "under", "rubble", "yok", "-", ""]) | st.text(max_size=5), max_size=6)
)
def test_score_urgency_independent_of_other_texts(texts):
    assert score_urgency(texts)[0].tolist() == pytest.approx([score_urgency([text])[0][0] for text in texts])


def test_lexicon_files_use_known_concepts():
    concepts = {name for path in LEXICON_DIRECTORY.glob("*.toml") for name in tomllib.loads(path.read_text("utf-8"))}
    assert concepts == {*CONCEPTS, "request", "resolved", "negation", "trailing_negation", "filler", "ignored"}
