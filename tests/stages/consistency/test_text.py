import pytest
from hypothesis import given
from hypothesis import strategies as st

WORDS = st.text("abcабвأبج", min_size=1, max_size=6)


@pytest.mark.parametrize(
    ("value", "other_value", "is_equal"),
    [
        ("Triq Ħal-Għaxaq", "triq hal ghaxaq", True),
        ("Dunkin' Donuts", "DUNKIN DONUTS", True),
        ("Hauptstraße", "Haupt-Strasse", True),
        ("Οδός Ερμού", "οδος ερμου", True),
        ("شارع الأمل", "شارع الامل", True),
        ("30 mph", "30mph", True),
        ("1.5", "15", False),
        ("-1", "1", False),
        ("1-2", "12", False),
        ("東通り", "西通り", False),
    ],
)
def test_normalize_value(sql, value, other_value, is_equal):
    query = "SELECT osmq_internal.normalize_value(%s) = osmq_internal.normalize_value(%s)"
    assert sql(query, value, other_value) is is_equal


@given(st.lists(WORDS, min_size=1, max_size=4, unique=True), st.data())
def test_replace_word_replaces_only_whole_word(sql, words, data):
    word = data.draw(st.sampled_from(words))
    expected = " ".join("X" if other_word == word else other_word for other_word in words)
    assert sql("SELECT osmq_internal.replace_word(%s, %s, 'X')", " ".join(words), word) == expected
