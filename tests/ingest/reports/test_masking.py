import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.reports_masking import generate_reports, measure_recall
from osmq.ingest.reports.cleaning import clean_text
from osmq.ingest.reports.masking import mask_texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ring 202-555-0101 now", "ring [PHONE] now"),
        ("tel9841000000/9851000000", "tel[PHONE]"),
        ("+33 6 00 00 00 01 or (07) 3000 0000.", "[PHONE] or [PHONE]."),
        ("202.555.0101 or 555 0101", "[PHONE] or [PHONE]"),
        ("202‑555‑0155 or 202·555·0155 or 2 0 2 5 5 5 0 1 5 5", "[PHONE] or [PHONE] or [PHONE]"),
        ("+1 202 555 0101 ext. 12 today", "[PHONE] today"),
        ("call 712 345 now", "call [PHONE] now"),
        ("फोन ९८४१००००००", "फोन [PHONE]"),
        ("on 2015-05-14 9841000000", "on 2015-05-14 [PHONE]"),
        ("to a.b+c@example.org, or d (at) example (dot) org", "to [EMAIL], or [EMAIL]"),
        ("to kx at example dot org", "to [EMAIL]"),
        ("RT @some_one: see https://www.facebook.com/some.one", "RT [USER]: see [URL]"),
        ("see https://example.org/?tel=2025550101", "see [URL] [PHONE]"),
        ("see example.org/f?to=kx%40example.org&a=1 now", "see [URL] [EMAIL] now"),
        ("Contact: Ram Thapa, 9841000000", "Contact: [NAME], [PHONE]"),
        ("help Sita Rai (9841000000)", "help [NAME] ([PHONE])"),
        ("9841000000 Sita Rai is there", "[PHONE] [NAME] is there"),
        ("talked to Mr.Thapa today", "talked to Mr.[NAME] today"),
        ("my name is sita rai and we need tents", "my name is [NAME] and we need tents"),
        ("MY NAME IS IGOR MADEUP", "MY NAME IS [NAME]"),
        ("contact suresh madeup 2025550144", "contact [NAME] [PHONE]"),
        ("Меня зовут Ольга Образцова, нужна вода", "Меня зовут [NAME], нужна вода"),
        ("我叫李娜，需要帐篷", "我叫[NAME]，需要帐篷"),
    ],
)
def test_mask_texts_contact_or_cued_name(text, expected):
    assert mask_texts([text]) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "400-500 households, 1000-2000 people",
        "at 27.672427, 85.434018 on 14.05.2015 11:16",
        "wards 1 2 3 4 5 6 7 8 of Gorkha",
        "Call Police, water @ 3 m",
        "this is urgent, they ask for water. I am Trapped",
        "Ring Road is closed",
        "https://example.org/news/291852896990023680",
    ],
)
def test_mask_texts_keeps_facts(text):
    assert mask_texts([text]) == [text]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("RAM says Ramche needs tents", "Ram", "[NAME] says Ramche needs tents"),
        ("wu needs a light", "Li Wu", "[NAME] needs a light"),
        ("from jose nunez", "José Núñez", "from [NAME] [NAME]"),
        ("सीतालाई पाल चाहियो", "सीता", "[NAME] पाल चाहियो"),
        ("помогите Ольге", "Ольга", "помогите [NAME]"),
        ("小明家被淹了", "王小明", "[NAME]家被淹了"),
    ],
)
def test_mask_texts_reporter_name(text, name, expected):
    assert mask_texts([text], [name]) == [expected]


def test_mask_texts_repeats_cued_name_in_other_field():
    assert mask_texts(["Quuxley needs tents", "My name is Zorblat Quuxley"]) == [
        "[NAME] needs tents",
        "My name is [NAME]",
    ]


@given(
    st.from_regex(r"\+?[1-9][0-9]{2}[ -]?[0-9]{3}[ -]?[0-9]{3}[1-9]", fullmatch=True), st.text("ab ,:(\n", max_size=6)
)
def test_mask_texts_leaves_no_phone_digit(number, context):
    assert not any(map(str.isdigit, mask_texts([f"{context}{number}{context}"])[0]))


@pytest.mark.parametrize("unit", ["a.", "a", "1 ", "call ", "a@", "Mr ", "a-", "王"])
def test_mask_texts_long_repetitive_text(unit):
    """Quadratic time would take minutes."""
    assert mask_texts([f"{unit * (30_000 // len(unit))}, @ example.org/ 1234567"])[0].endswith("[PHONE]")


def test_mask_texts_recall_on_generated_reports():
    outcomes = measure_recall(list(generate_reports("development", 20)))
    minimums = {"contact": 0.99, "own name": 0.99, "cued name": 0.9}
    assert [name for name, minimum in minimums.items() if sum(outcomes[name]) < minimum * len(outcomes[name])] == []


def test_clean_text_export_artifacts():
    text = "&lt;p&gt;Tents &amp;amp; food\\n\\n\x1b[31mdepth\u00a0< 3 m&lt;br /&gt;"
    assert clean_text(text) == "Tents & food\ndepth < 3 m"
