import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.ingest.wikidata.online import SearchField, SearchTerm
from osmq.stages.etymology.names.language_detection import LanguageDetector, compute_cell_path
from osmq.stages.etymology.names.languages import TitleKind, load_languages
from osmq.stages.etymology.names.name_sources import list_sourced_names
from osmq.stages.etymology.names.normalization import compute_phonetic_code, normalize_word
from osmq.stages.etymology.names.person_names import NamePart, build_person_name_entry
from osmq.stages.etymology.names.street_names import (
    StreetWordPosition,
    parse_street_name,
    split_name_variants,
    split_namesakes,
)
from osmq.stages.etymology.names.street_queries import MatchType, WordClass, build_street_query
from osmq.stages.etymology.search_terms import build_search_terms

VIENNA = compute_cell_path(16.55, 48.2)
BRATISLAVA = compute_cell_path(16.98, 48.2)


def parse_name(text, code="de"):
    return parse_street_name(text, load_languages()[code])


@pytest.mark.parametrize(
    ("code", "street", "label", "expected"),
    [
        ("de", "Goethestraße", "Johann Wolfgang von Goethe", MatchType.SINGLE_WORD),
        ("de", "GOETHESTR.", "Johann Wolfgang von Goethe", MatchType.SINGLE_WORD),
        ("de", "Dr.-Martin-Luther-King-Weg", "Martin Luther King Jr.", MatchType.FULL_NAME),
        ("de", "Carl-Mueller-Strasse", "Karl Müller", MatchType.FULL_NAME),
        ("de", "E.T.A.-Hoffmann-Promenade", "E. T. A. Hoffmann", MatchType.INITIAL),
        ("de", "Van-Gogh-Straße", "Vincent van Gogh", MatchType.SINGLE_WORD),
        ("en", "Captain James Cook Avenue", "James Cook", MatchType.FULL_NAME),
        ("fr", "Rue du Général de Gaulle", "Charles de Gaulle", MatchType.SINGLE_WORD),
        ("fr", "Rue Vandeweyer", "Sylvain Van de Weyer", MatchType.SINGLE_WORD),
        ("fr", "Boulevard Henri IV", "Henry IV of France", MatchType.REGNAL_NUMBER),
        ("nl", "J.M. den Uylstraat", "Joop den Uyl", MatchType.INITIAL),
        ("da", "Nicolai Eigtveds Gade", "Nicolai Eigtved", MatchType.FULL_NAME),
        ("da", "Christian IX's Gade", "Christian IX of Denmark", MatchType.REGNAL_NUMBER),
        ("es", "Calle de Ramón y Cajal", "Santiago Ramón y Cajal", MatchType.FULL_NAME),
        ("eu", "Pablo Sarasate musikariaren kalea", "Pablo de Sarasate", MatchType.FULL_NAME),
        ("it", "Via Camillo Cavour", "Camillo Benso, Count of Cavour", MatchType.FULL_NAME),
        ("pt", "Rua Luís de Camões", "Luís de Camões", MatchType.FULL_NAME),
        ("pl", "Generała Józefa Wybickiego", "Józef Wybicki", MatchType.FULL_NAME),
        ("pl", "Marii Skłodowskiej-Curie", "Marie Curie", MatchType.FULL_NAME),
        ("pl", "Świętego Piotra", "Saint Peter", MatchType.MONONYM),
        ("cs", "Karla Čapka", "Karel Čapek", MatchType.FULL_NAME),
        ("sk", "Námestie Andreja Hlinku", "Andrej Hlinka", MatchType.FULL_NAME),
        ("sk", "Puškinova", "Alexander Pushkin", MatchType.SINGLE_WORD),
        ("sv", "Olof Palmes gata", "Olof Palme", MatchType.FULL_NAME),
        ("de", "Gorkistraße", "Maxim Gorky", MatchType.SINGLE_WORD),
        ("ru", "улица Максима Горького", "Maxim Gorky", MatchType.FULL_NAME),
        ("ru", "Льва Толстого улица", "Лев Николаевич Толстой", MatchType.FULL_NAME),
        ("ru", "проспект Карла Маркса", "Karl Marx", MatchType.FULL_NAME),
        ("ru", "Достоевского Ф. переулок", "Fyodor Dostoyevsky", MatchType.INITIAL),
        ("uk", "вулиця Михайла Грушевського", "Mykhailo Hrushevsky", MatchType.FULL_NAME),
        ("uk", "бульвар Лесі Українки", "Леся Українка", MatchType.FULL_NAME),
        ("bg", "бул. Христо Ботев", "Hristo Botev", MatchType.FULL_NAME),
        ("sr", "Вука Караџића", "Vuk Karadžić", MatchType.FULL_NAME),
        ("el", "Λεωφόρος Ελευθερίου Βενιζέλου", "Eleftherios Venizelos", MatchType.FULL_NAME),
        ("el", "Κολοκοτρώνη", "Θεόδωρος Κολοκοτρώνης", MatchType.SINGLE_WORD),
        ("el", "Σωκράτους", "Socrates", MatchType.SINGLE_WORD),
        ("fi", "Alvar Aallon katu", "Alvar Aalto", MatchType.FULL_NAME),
    ],
)
def test_build_street_query_shares_key_with_namesake(code, street, label, expected):
    query, entry = build_street_query(parse_name(street, code)), build_person_name_entry([label], [], False)

    matches = zip(query.keys, query.match_types, query.is_rare_form, strict=True)
    match_types = [match_type for key, match_type, is_rare in matches if key in entry.keys and not is_rare]
    assert min(match_types, key=list(MatchType).index) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [("Uhland", WordClass.UNKNOWN), ("Häuser", WordClass.COMMON_WORD), ("Sand", WordClass.TOPONYMIC)],
)
def test_build_street_query_classifies_single_word(word, expected):
    assert build_street_query(parse_name(f"{word}straße")).word_class == expected


def test_parse_street_name_extracts_titles_initials_and_particles():
    name = parse_name("Prof.-Dr.-H.-von-der-Heide-Straße")

    assert (name.words, name.initials, name.title_kinds, name.particles) == (
        ["heide"],
        "h",
        {TitleKind.LEARNED},
        ["von"],
    )


@pytest.mark.parametrize(
    ("text", "expected"), [("Oskar-Maria-Graf-Ring", ["oskar", "maria", "graf"]), ("Döring-Straße", ["döring"])]
)
def test_parse_street_name_keeps_surname_that_resembles_title_or_street_word(text, expected):
    assert parse_name(text).words == expected


@pytest.mark.parametrize(("text", "expected"), [("Kapplerstraße", 0), ("Kappler Straße", 1), ("Am Kappler", 1)])
def test_parse_street_name_counts_non_name_words(text, expected):
    assert parse_name(text).non_name_word_count == expected


def test_split_name_variants_separates_languages():
    assert split_name_variants("Rue Père Damien - Pater Damiaanstraat") == ["Rue Père Damien", "Pater Damiaanstraat"]


def test_build_person_name_entry_keeps_surname_despite_single_word_alias():
    entry = build_person_name_entry(["Johann Wolfgang von Goethe", "Goethe", "Göthe"], [], False)

    assert entry.name_parts[entry.keys.index("goethe")] == NamePart.SURNAME
    assert (entry.initials, entry.has_particle) == ("jwg", True)


def test_build_person_name_entry_indexes_family_name():
    entry = build_person_name_entry(["Novalis"], ["von Hardenberg"], False)

    assert entry.name_parts[entry.keys.index("hardenberg")] == NamePart.SURNAME


@pytest.mark.parametrize(
    ("cell_path", "name", "expected"),
    [(BRATISLAVA, "Jána Smreka", "sk"), (VIENNA, "Casanova", "de"), (VIENNA, "Rue Racine", "fr")],
)
def test_detect_language_uses_street_word_then_neighbors(cell_path, name, expected):
    detector = LanguageDetector([(VIENNA, "Klimtgasse")] * 900 + [(BRATISLAVA, "Námestie Ľudovíta Štúra")] * 30)

    assert detector.detect_language(cell_path, name).code == expected


@pytest.mark.parametrize(("name", "expected"), [("Тверская", "ru"), ("ΒΕΝΙΖΈΛΟΥ", "el"), ("شارع", "en")])
def test_detect_language_defaults_by_script(name, expected):
    assert LanguageDetector([(VIENNA, "Klimtgasse")]).detect_language(VIENNA, name).code == expected


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("de", "Hans-und-Sophie-Scholl-Straße", [["hans", "scholl"], ["sophie", "scholl"]]),
        ("de", "Gebrüder-Grimm-Weg", [["grimm"]]),
        ("fr", "Quai Panhard et Levassor", [["panhard"], ["levassor"]]),
        ("it", "Via Carlo E. Gadda", []),
        ("de", "Karl-Marx-Allee", []),
    ],
)
def test_split_namesakes_returns_one_name_per_person(code, text, expected):
    assert [part.words for part in split_namesakes(text, parse_name(text, code))] == expected


@pytest.mark.parametrize(
    ("name_tags", "expected"),
    [
        ({"name:etymology": "Carl Bolle (1832–1910), Unternehmer"}, [("name:etymology", "carl bolle")]),
        ({"name:etymology": "Bolle"}, [("name", "bolle")]),
        ({"name:etymology:wikipedia": "ru:Болле, Карл"}, [("name:etymology:wikipedia", "карл болле")]),
        ({"name:etymology:wikipedia": "no language"}, [("name", "bolle")]),
        ({"name:fr": "Rue Carl Bolle", "name:en": "Onion Head Street"}, [("name", "bolle"), ("name:fr", "carl bolle")]),
    ],
)
def test_list_sourced_names_uses_only_informative_tags(name_tags, expected):
    names = list_sourced_names([("Bollestraße", "de")], name_tags)

    assert [(sourced.source_key, " ".join(sourced.name.words)) for sourced in names] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Józefa Wybickiego", SearchTerm(SearchField.LABEL, "Józef Wybicki", "pl")),
        ("Józefa Wybickiego", SearchTerm(SearchField.FAMILY_NAME, "Wybicki", "pl")),
        ("St.-Martins-Gasse", SearchTerm(SearchField.GIVEN_NAME, "Martin", "de")),
    ],
)
def test_build_search_terms_removes_inflection(name, expected):
    assert expected in build_search_terms(parse_name(name, expected.language))


def test_normalize_word_transliterates():
    assert [normalize_word(word) for word in ("groß", "łódź", "søren")] == ["gross", "lodz", "soeren"]


def test_compute_phonetic_code_unifies_transcriptions():
    assert len({compute_phonetic_code(word) for word in ("puškin", "puschkin", "pushkin", "puszkin")}) == 1


@given(st.text(st.sampled_from("aeinrsß ÄIVX.-'(),/9ł\u0301ﷺщψ"), max_size=400), st.sampled_from(["pl", "eu", "uk"]))
def test_build_keys_stay_below_btree_limit(text, code):
    for result in (build_street_query(parse_name(text, code)), build_person_name_entry([text], [text], True)):
        assert result is None or (result.keys and all(len(key.encode()) < 2_000 for key in result.keys))


@pytest.mark.parametrize(
    ("function", "enum"),
    [
        ("list_match_types", MatchType),
        ("list_name_parts", NamePart),
        ("list_street_word_positions", StreetWordPosition),
        ("list_word_classes", WordClass),
        ("list_title_kinds", TitleKind),
    ],
)
def test_sql_category_list_equals_enum(sql, function, enum):
    assert sql(f"SELECT osmq_internal.{function}()") == list(enum)
