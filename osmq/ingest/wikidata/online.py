"""Fetches one region's candidates from a query service, in standard SPARQL 1.1 over Wikidata's RDF format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from osmq.ingest.wikidata import entities
from osmq.ingest.wikidata.entities import Claims, Date, Position, Record, Redirect, TemporalStatement
from osmq.ingest.wikidata.sparql import Row, SparqlClient, format_literal

_PREFIXES = """\
PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX p: <http://www.wikidata.org/prop/>
PREFIX ps: <http://www.wikidata.org/prop/statement/>
PREFIX psv: <http://www.wikidata.org/prop/statement/value/>
PREFIX pq: <http://www.wikidata.org/prop/qualifier/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX schema: <http://schema.org/>
"""
_MAX_GLOBAL_PERSONS_PER_NAME = 12
_MAX_LOCAL_PERSONS_PER_NAME = 8
_MAX_REFERENCE_DEPTH = 12
_ITEM_BATCH_SIZE = 200
_ENTITY_URI = re.compile(r"http://www\.wikidata\.org/entity/Q([1-9]\d{0,14})")
_WIKIPEDIA_URI = re.compile(r"https://([\w-]+)\.wikipedia\.org/")
# A point on another globe starts with that globe's URI, and does not match.
_POINT = re.compile(r"point\((-?\d+\.?\d*(?:e-?\d+)?) (-?\d+\.?\d*(?:e-?\d+)?)\)", re.IGNORECASE)
_YEAR = re.compile(r"(-?\d{4,})-")


class SearchField(StrEnum):
    LABEL = "label"
    FAMILY_NAME = "family name"
    GIVEN_NAME = "given name"


class _SearchConfig(NamedTuple):
    # Joins ?name to the person ?item.
    graph_pattern: str
    min_sitelink_count: int
    batch_size: int


_SEARCH_CONFIGS = {
    SearchField.LABEL: _SearchConfig("{ ?item rdfs:label ?name } UNION { ?item skos:altLabel ?name }", 0, 200),
    SearchField.FAMILY_NAME: _SearchConfig("?term rdfs:label ?name . ?item wdt:P734 ?term .", 1, 40),
    SearchField.GIVEN_NAME: _SearchConfig("?term rdfs:label ?name . ?item wdt:P735 ?term .", 15, 40),
}


class SearchTerm(NamedTuple):
    field: SearchField
    text: str
    language: str


class RegionSearch(NamedTuple):
    terms: set[SearchTerm]
    # The items that the map's tags refer to.
    qids: set[int]
    # The region's half-degree cells, as (round(2 * lon), round(2 * lat)).
    cells: set[tuple[int, int]]


def fetch_items(client: SparqlClient, search: RegionSearch) -> Iterator[list[Record]]:
    """Yield the records of the candidates and tagged items, of their statements' values, and of containing places."""
    build_query = partial(_build_item_query, sorted({"en", "mul"} | {term.language for term in search.terms}))
    primary_qids = search.qids | _search_candidates(client, search)
    pending_qids, fetched_qids = set(primary_qids), set[int]()
    for depth in range(_MAX_REFERENCE_DEPTH):
        items: dict[int, _ItemBuilder] = defaultdict(_ItemBuilder)
        title = "Fetching their places" if depth else "Fetching persons"
        for row in client.select_rows(title, build_query, sorted(pending_qids), _ITEM_BATCH_SIZE):
            if qid := _parse_qid(row.get("item", "")):
                items[qid].add_row(row)
        fetched_qids |= pending_qids
        pending_qids = set()
        for qid, item in items.items():
            if item.redirect_qid and qid in primary_qids:
                primary_qids.add(item.redirect_qid)
            pending_qids |= item.get_referenced_qids(is_primary=qid in primary_qids) - fetched_qids
            if records := item.build_records(qid):
                yield records


def _search_candidates(client: SparqlClient, search: RegionSearch) -> set[int]:
    """Return each name's persons with the most sitelinks: worldwide, and among those born or dead in the region."""
    nearby_cells = {(x + dx, y + dy) for x, y in search.cells for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
    candidate_qids: set[int] = set()
    for search_field, config in _SEARCH_CONFIGS.items():
        terms = sorted(term for term in search.terms if term.field == search_field)
        sort_keys_by_name: dict[str, dict[int, tuple[bool, int, int]]] = defaultdict(dict)
        local_qids: set[int] = set()
        build_query = partial(_build_search_query, config)
        for row in client.select_rows(f"Searching by {search_field}", build_query, terms, config.batch_size):
            if (qid := _parse_qid(row.get("item", ""))) and row.get("sitelinks", "").isdecimal():
                sort_keys_by_name[row.get("text", "")][qid] = "died" in row, int(row["sitelinks"]), -qid
                position = _parse_position(row.get("point", ""))
                if position and (round(2 * position[0]), round(2 * position[1])) in nearby_cells:
                    local_qids.add(qid)
        for sort_keys in sort_keys_by_name.values():
            ranked_qids = sorted(sort_keys, key=sort_keys.__getitem__, reverse=True)
            candidate_qids.update(ranked_qids[:_MAX_GLOBAL_PERSONS_PER_NAME])
            candidate_qids.update([qid for qid in ranked_qids if qid in local_qids][:_MAX_LOCAL_PERSONS_PER_NAME])
    return candidate_qids


def _build_search_query(config: _SearchConfig, terms: Sequence[SearchTerm]) -> str:
    names = dict.fromkeys(format_literal(term.text, code) for term in terms for code in (term.language, "mul", "en"))
    return f"""{_PREFIXES}
SELECT DISTINCT (STR(?name) AS ?text) ?item ?sitelinks ?died ?point WHERE {{
  VALUES ?name {{ {" ".join(names)} }}
  {config.graph_pattern}
  ?item wdt:P31 wd:Q5 ; wikibase:sitelinks ?sitelinks .
  FILTER (?sitelinks >= {config.min_sitelink_count})
  OPTIONAL {{ ?item wdt:P570 ?died }}
  OPTIONAL {{ ?item wdt:P19|wdt:P20 ?place . ?place wdt:P625 ?point }}
}}"""


def _build_item_query(languages: Sequence[str], qids: Sequence[int]) -> str:
    """Each branch binds the items, one predicate and at most one language, so that no engine scans a whole index."""
    patterns = [
        ("redirect", "?item owl:sameAs ?value"),
        ("site", "?article schema:about ?item ; schema:isPartOf ?value"),
        ("deceased", f"?item wdt:{entities.DEATH_DATE} ?value"),
    ]
    # wdt: has only the best-ranked statements, without their qualifiers and precision.
    patterns += [(name, f"?item wdt:{name} ?value") for name in (*entities.PLAIN_PROPERTIES, entities.COORDINATES)]
    for name in entities.TEMPORAL_PROPERTIES:
        statement = f"?item p:{name} ?statement . ?statement ps:{name} ?value ; wikibase:rank ?rank"
        patterns.append((name, f"{statement} OPTIONAL {{ ?statement pq:{entities.END_TIME} ?end }}"))
    for name in (entities.BIRTH_DATE, entities.DEATH_DATE):
        statement = f"?item p:{name} ?statement . ?statement a wikibase:BestRank ; psv:{name} ?time"
        patterns.append((name, f"{statement} . ?time wikibase:timeValue ?value ; wikibase:timePrecision ?precision"))
    for name, predicate in (("label", "rdfs:label"), ("alias", "skos:altLabel")):
        patterns += [(name, f'?item {predicate} ?value FILTER (LANG(?value) = "{code}")') for code in languages]
    items = f"VALUES ?item {{ {' '.join(f'wd:Q{qid}' for qid in qids)} }}"
    branches = "\nUNION ".join(f'{{ {items} {pattern} BIND ("{name}" AS ?property) }}' for name, pattern in patterns)
    return f"{_PREFIXES}\nSELECT ?item ?property ?value ?rank ?end ?precision WHERE {{\n{branches}\n}}"


@dataclass
class _ItemBuilder:
    """Collects one item's rows from the result of `_build_item_query`."""

    plain_qids: dict[str, list[int]] = field(default_factory=dict)
    temporal_statements: dict[str, list[TemporalStatement]] = field(default_factory=dict)
    dates: dict[str, list[Date]] = field(default_factory=dict)
    is_deceased: bool = False
    position: Position | None = None
    redirect_qid: int | None = None
    labels: dict[str, str] = field(default_factory=dict)
    aliases: list[tuple[str, str]] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)

    def add_row(self, row: Row) -> None:
        """An unknown value is a blank node or a skolem IRI, which none of the value patterns match."""
        name, value = row.get("property", ""), row.get("value", "")
        if name == "label":
            self.labels[row.get("value_language", "mul")] = value
        elif name == "alias":
            self.aliases.append((row.get("value_language", "mul"), value))
        elif name == "site" and (site := _WIKIPEDIA_URI.fullmatch(value)):
            self.sites.append(f"{site[1].replace('-', '_')}wiki")
        elif name == "redirect":
            self.redirect_qid = _parse_qid(value)
        elif name == "deceased":
            self.is_deceased = True
        elif name == entities.COORDINATES:
            self.position = self.position or _parse_position(value)
        elif name in entities.TEMPORAL_PROPERTIES:
            rank = row.get("rank", "").rpartition("#")[2].removesuffix("Rank").lower()
            statement = TemporalStatement(_parse_qid(value), rank, "end" in row)
            self.temporal_statements.setdefault(name, []).append(statement)
        elif row.get("precision", "").isdecimal() and (match := _YEAR.match(value)):
            year, precision = int(match[1]), int(row["precision"])
            # In RDF, 1 BCE is year 0, but only for dates that are precise to a year.
            year -= year <= 0 and precision >= entities.YEAR_PRECISION
            self.dates.setdefault(name, []).append(Date(year, precision))
        elif qid := _parse_qid(value):
            self.plain_qids.setdefault(name, []).append(qid)

    def get_referenced_qids(self, is_primary: bool) -> set[int]:
        """Return the redirect's target or the containing places and, if `is_primary`, the other item values."""
        if self.redirect_qid:
            return {self.redirect_qid}
        qids_by_property = self._select_qids()
        names = qids_by_property.keys() - {entities.INSTANCE_OF, entities.SEX} if is_primary else {entities.LOCATED_IN}
        return {qid for name in names for qid in qids_by_property.get(name, ())}

    def build_records(self, qid: int) -> list[Record]:
        if self.redirect_qid:
            return [Redirect(qid, self.redirect_qid)]
        birth_dates, death_dates = self.dates.get(entities.BIRTH_DATE, []), self.dates.get(entities.DEATH_DATE, [])
        claims = Claims(self._select_qids(), birth_dates, death_dates, self.is_deceased, self.position)
        labels = dict(sorted(self.labels.items()))
        return entities.build_records(qid, claims, labels, sorted(self.aliases), sorted(self.sites))

    def _select_qids(self) -> dict[str, list[int]]:
        return self.plain_qids | {
            name: entities.select_current_qids(name, statements)
            for name, statements in self.temporal_statements.items()
        }


def _parse_qid(uri: str) -> int | None:
    return int(match[1]) if (match := _ENTITY_URI.fullmatch(uri)) else None


def _parse_position(wkt: str) -> Position | None:
    return entities.normalize_position(float(match[1]), float(match[2])) if (match := _POINT.fullmatch(wkt)) else None
