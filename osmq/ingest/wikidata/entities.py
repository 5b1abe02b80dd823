"""The records that osmq stores for a Wikidata item, and the rules that the dump reader and the SPARQL reader share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple, Protocol

HUMAN_CLASS = 5
# Given names (plain, male, female, unisex), family names, professions and occupations. Only their labels are stored.
TERM_CLASSES = frozenset({202444, 12308941, 11879590, 3409032, 101352, 28640, 12737077})
# Street, road, square, avenue, boulevard, alley, dead end, thoroughfare, bridge.
STREET_CLASSES = frozenset({79007, 34442, 174782, 7543083, 54114, 1251403, 12731, 83620, 12280})

INSTANCE_OF = "P31"
SEX = "P21"
OCCUPATION = "P106"
GIVEN_NAME = "P735"
FAMILY_NAME = "P734"
BIRTH_DATE = "P569"
DEATH_DATE = "P570"
COORDINATES = "P625"
LOCATED_IN = "P131"
NAMED_AFTER = "P138"
END_TIME = "P582"
# Place of birth, death, burial, education and work.
PLACE_PROPERTIES = ("P19", "P20", "P119", "P69", "P937")
# Item-valued properties whose qualifiers are ignored.
PLAIN_PROPERTIES = (INSTANCE_OF, SEX, OCCUPATION, GIVEN_NAME, FAMILY_NAME, *PLACE_PROPERTIES)
# Item-valued properties whose statements may have an end time.
TEMPORAL_PROPERTIES = (LOCATED_IN, NAMED_AFTER)

# Wikibase's codes for the precision of a time.
CENTURY_PRECISION = 7
DECADE_PRECISION = 8
YEAR_PRECISION = 9

_MAX_ABSOLUTE_YEAR = 9_999
_NON_WIKIPEDIA_SITES = frozenset(
    f"{site}wiki"
    for site in ("commons", "species", "meta", "mediawiki", "wikidata", "sources", "outreach", "wikimania")
)

type LanguagesByName = dict[str, list[str]]
type Position = tuple[float, float]


class Person(NamedTuple):
    qid: int
    label: str | None
    labels: LanguagesByName
    aliases: LanguagesByName
    given_names: Sequence[int]
    family_names: Sequence[int]
    occupations: Sequence[int]
    birth_year: int | None
    death_year: int | None
    birth_century: int | None
    is_deceased: bool
    sex: int | None
    born_in: Sequence[int]
    died_in: Sequence[int]
    buried_in: Sequence[int]
    educated_at: Sequence[int]
    worked_in: Sequence[int]
    wikipedias: list[str]


class Place(NamedTuple):
    qid: int
    labels: list[str]
    located_in: int | None
    sitelink_count: int
    lon: float | None
    lat: float | None


class Street(NamedTuple):
    qid: int
    labels: list[str]
    named_after: Sequence[int]
    lon: float | None
    lat: float | None


class Term(NamedTuple):
    qid: int
    label: str


class Redirect(NamedTuple):
    qid: int
    target_qid: int


type Record = Person | Place | Street | Term | Redirect


class Date(NamedTuple):
    """`year` is signed and skips 0, as in the JSON dump. It is only nominal if `precision` is below YEAR_PRECISION."""

    year: int
    precision: int


class TemporalStatement(NamedTuple):
    qid: int | None
    rank: str
    has_ended: bool


class RankedStatement(Protocol):
    @property
    def rank(self) -> str: ...


class Claims(NamedTuple):
    """The values of an item's best-ranked statements."""

    qids_by_property: Mapping[str, Sequence[int]]
    birth_dates: Sequence[Date]
    death_dates: Sequence[Date]
    # Also true if the date of death is an unknown value.
    is_deceased: bool
    position: Position | None

    def is_person(self) -> bool:
        return HUMAN_CLASS in self.qids_by_property.get(INSTANCE_OF, ())

    def is_place(self) -> bool:
        return self.position is not None or bool(self.qids_by_property.get(LOCATED_IN))

    def is_term(self) -> bool:
        return not TERM_CLASSES.isdisjoint(self.qids_by_property.get(INSTANCE_OF, ()))

    def is_named_street(self) -> bool:
        """Also true if every "named after" has ended, so that the new record replaces a stored one."""
        qids = self.qids_by_property
        return NAMED_AFTER in qids and not STREET_CLASSES.isdisjoint(qids.get(INSTANCE_OF, ()))

    def is_relevant(self) -> bool:
        return self.is_person() or self.is_place() or self.is_term() or self.is_named_street()


def build_records(
    qid: int, claims: Claims, labels: Mapping[str, str], aliases: Iterable[tuple[str, str]], sites: Iterable[str]
) -> list[Record]:
    """Return an item's records. `labels` and `aliases` pair language codes with text; `sites` are ids like dewiki."""
    get_qids = claims.qids_by_property.get
    label = labels.get("en") or labels.get("mul") or next(iter(labels.values()), None)
    wikipedias = list(filter(None, map(_get_wikipedia_language, sites)))
    if claims.is_person():
        names = label, _group_by_name(labels.items()), _group_by_name(aliases)
        terms = get_qids(GIVEN_NAME, ()), get_qids(FAMILY_NAME, ()), get_qids(OCCUPATION, ())
        birth_year, birth_century = _select_year_and_century(claims.birth_dates)
        dates = birth_year, _select_year_and_century(claims.death_dates)[0], birth_century, claims.is_deceased
        places = map(get_qids, PLACE_PROPERTIES, repeat(()))
        return [Person._make((qid, *names, *terms, *dates, get_qids(SEX, (None,))[0], *places, wikipedias))]
    records: list[Record] = []
    distinct_labels = list(dict.fromkeys(labels.values()))
    lon, lat = claims.position or (None, None)
    if claims.is_place():
        records.append(Place(qid, distinct_labels, (get_qids(LOCATED_IN) or (None,))[0], len(wikipedias), lon, lat))
    if claims.is_named_street():
        records.append(Street(qid, distinct_labels, claims.qids_by_property[NAMED_AFTER], lon, lat))
    if label and claims.is_term():
        records.append(Term(qid, label))
    return records


def select_best_ranked[Statement: RankedStatement](statements: Sequence[Statement]) -> list[Statement]:
    """Return the preferred statements if there are any, else the normal ones."""
    preferred = [statement for statement in statements if statement.rank == "preferred"]
    return preferred or [statement for statement in statements if statement.rank == "normal"]


def select_current_qids(property_id: str, statements: Sequence[TemporalStatement]) -> list[int]:
    """Return the values of the best-ranked statements without an end time.

    A dissolved municipality has only ended LOCATED_IN statements, which still say where it was.
    """
    selected = select_best_ranked([statement for statement in statements if not statement.has_ended])
    if not selected and property_id == LOCATED_IN:
        selected = select_best_ranked(statements)
    return [statement.qid for statement in selected if statement.qid]


def normalize_position(lon: float, lat: float) -> Position | None:
    """Wrap `lon`, which Wikidata allows from -360 to 360. Return None for coordinates outside the valid range."""
    if abs(lat) > 90 or abs(lon) > 360:
        return None
    return (lon if abs(lon) <= 180 else (lon + 180) % 360 - 180), lat


def parse_year(time: str) -> int:
    """Return the signed year of an ISO-like `time`. A date parser would reject Wikidata's month 00 and 30 February."""
    return int(time[: time.index("-", 1)])


def _select_year_and_century(dates: Sequence[Date]) -> tuple[int | None, int | None]:
    """Return the year and century of the most precise of `dates`, each only if its precision determines it."""
    if not dates:
        return None, None
    return _compute_year_and_century(dates[0] if len(dates) == 1 else min(dates, key=_get_date_sort_key))


@lru_cache(4096)
def _compute_year_and_century(date: Date) -> tuple[int | None, int | None]:
    # Some items have the year 0, which is 1 BCE.
    year, precision = date.year or -1, date.precision
    if precision < CENTURY_PRECISION or abs(year) > _MAX_ABSOLUTE_YEAR:
        return None, None
    # Nine years of the 1900s are in the 20th century.
    absolute_year = abs(year) // 10 * 10 + 5 if precision == DECADE_PRECISION else abs(year)
    century = (absolute_year + 99) // 100
    return year if precision >= YEAR_PRECISION else None, century if year > 0 else -century


def _get_date_sort_key(date: Date) -> tuple[int, int]:
    return -date.precision, date.year


def _group_by_name(names: Iterable[tuple[str, str]]) -> LanguagesByName:
    languages_by_name: LanguagesByName = {}
    for language, name in names:
        # PostgreSQL's jsonb cannot store NUL.
        if "\0" not in name:
            languages_by_name.setdefault(name, []).append(language)
    return languages_by_name


@lru_cache(4096)
def _get_wikipedia_language(site: str) -> str | None:
    return site.removesuffix("wiki") if site.endswith("wiki") and site not in _NON_WIKIPEDIA_SITES else None
