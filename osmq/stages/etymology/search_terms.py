"""Derives the terms with which a SPARQL service is searched for the candidates of the loaded streets."""

from itertools import islice, product

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.ingest.wikidata.online import RegionSearch, SearchField, SearchTerm
from osmq.stages.etymology.candidates import iter_street_names
from osmq.stages.etymology.names.keys import is_given_name
from osmq.stages.etymology.names.languages import TitleKind
from osmq.stages.etymology.names.name_sources import list_sourced_names
from osmq.stages.etymology.names.street_names import ParsedStreetName

_MAX_LABELS_PER_NAME = 60
_MAX_GIVEN_NAMES = 3


def build_region_search(db: Database) -> RegionSearch:
    streets = {street_name for _, street_name in iter_street_names(db, "osmq_internal.way_names")}
    names = (sourced.name for variants, tags in streets for sourced in list_sourced_names(variants, dict(tags)))
    if not (terms := set().union(*map(build_search_terms, names))):
        raise OsmqError(
            "--online searches for the loaded streets' names, and there are none. Run: osmq ingest osm FILE"
        )
    [region] = db.execute_script("etymology/describe_region")
    return RegionSearch(terms, set(region["qids"]), {(x, y) for x, y in region["cells"]})


def build_search_terms(name: ParsedStreetName) -> set[SearchTerm]:
    if not name.words:
        return set()
    language, (*given_names, last_word) = name.language, name.words
    surnames = [form.text.capitalize() for form in language.list_base_forms(last_word)] or [last_word.capitalize()]
    # Danish inflects only the last word of a name and Polish every word, so both forms of each are searched.
    given_name_forms = [
        list(dict.fromkeys([word, *(form.text for form in language.list_base_forms(word) if not form.is_rare)]))
        for word in given_names[:_MAX_GIVEN_NAMES]
    ]
    texts_by_field = {
        SearchField.LABEL: [
            " ".join([*map(str.capitalize, leading_words), *name.particles, surname])
            for *leading_words, surname in islice(product(*given_name_forms, surnames), _MAX_LABELS_PER_NAME)
        ]
    }
    if given_names or last_word not in language.street_nouns:
        texts_by_field[SearchField.FAMILY_NAME] = surnames
    if name.regnal_number or name.title_kinds & {TitleKind.SAINT, TitleKind.RULER} or is_given_name(last_word):
        first_names = [word.capitalize() for word in given_name_forms[0]] if given_names else surnames
        texts_by_field[SearchField.GIVEN_NAME] = first_names
    return {SearchTerm(field, text, language.code) for field, texts in texts_by_field.items() for text in texts}
