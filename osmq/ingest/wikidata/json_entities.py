"""Parses entities in Wikibase's JSON format, one per line.

The decoder's schema names only the relevant properties, so the rest of a line is skipped without being allocated.
Labels and sitelinks, which are most of the remainder, are decoded only for relevant items.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from osmq.ingest.wikidata import entities
from osmq.ingest.wikidata.entities import Claims, Date, Position, Record, Redirect, TemporalStatement

_EARTH_URI_SUFFIX = "/Q2"
_MAX_QID = 2**53 - 1

# Until 2019, an empty map was serialized as [].
type _EmptyMap = tuple[()]


class _ItemValue(Struct, gc=False):
    id: str = ""
    numeric_id: int = field(default=0, name="numeric-id")  # Dumps before 2016 have no "id".


class _TimeValue(Struct, gc=False):
    time: str
    precision: int = entities.YEAR_PRECISION


class _CoordinateValue(Struct, gc=False):
    longitude: float
    latitude: float
    globe: str | None = None


class _DataValue[Value](Struct, gc=False):
    value: Value


class _Snak[Value](Struct, gc=False):
    datavalue: _DataValue[Value] | None = None  # Absent for an unknown value and for "no value".


class _TypedSnak[Value](Struct, gc=False):
    snaktype: str = "value"
    datavalue: _DataValue[Value] | None = None


class _Statement[Snak](Struct, gc=False):
    mainsnak: Snak
    rank: str = "normal"


class _Qualifiers(Struct, gc=False):
    end_times: tuple[_TypedSnak[Raw], ...] = field(default=(), name=entities.END_TIME)


class _QualifiedStatement(Struct, gc=False):
    mainsnak: _Snak[_ItemValue]
    rank: str = "normal"
    qualifiers: _Qualifiers | _EmptyMap = ()


class _Text(Struct, gc=False):
    value: str


class _RedirectPair(Struct, gc=False):
    source: str = field(name="from")
    target: str = field(name="to")


_Statements: Any = msgspec.defstruct(
    "_Statements",
    [
        *((name, tuple[_Statement[_Snak[_ItemValue]], ...], ()) for name in entities.PLAIN_PROPERTIES),
        *((name, tuple[_QualifiedStatement, ...], ()) for name in entities.TEMPORAL_PROPERTIES),
        (entities.BIRTH_DATE, tuple[_Statement[_TypedSnak[_TimeValue]], ...], ()),
        (entities.DEATH_DATE, tuple[_Statement[_TypedSnak[_TimeValue]], ...], ()),
        (entities.COORDINATES, tuple[_Statement[_Snak[_CoordinateValue]], ...], ()),
    ],
    gc=False,
)


class _Entity(Struct, gc=False):
    id: str = ""
    claims: _Statements | _EmptyMap = ()
    labels: Raw = Raw(b"{}")
    aliases: Raw = Raw(b"{}")
    sitelinks: Raw = Raw(b"{}")
    # The wbgetentities API adds this to an entity that was requested by a redirected id.
    redirects: _RedirectPair | None = None
    # A redirect page has only these two fields.
    entity: str = ""
    redirect: str = ""


_decode_entity = msgspec.json.Decoder(_Entity, strict=False).decode
_decode_labels = msgspec.json.Decoder(dict[str, _Text] | _EmptyMap).decode
_decode_aliases = msgspec.json.Decoder(dict[str, list[_Text]] | _EmptyMap).decode
_decode_sitelinks = msgspec.json.Decoder(dict[str, Raw] | _EmptyMap).decode


def parse_lines(lines: Iterable[bytes], counts: Counter[str]) -> Iterator[list[Record]]:
    """Yield the records of each relevant item and redirect. Add to counts["entities"] and counts["invalid"]."""
    entity_count = invalid_count = 0
    for line in lines:
        content = memoryview(line)[line.find(b"{") : line.rfind(b"}") + 1]
        if not content and not line.strip(b"[], \t\r\n\xef\xbb\xbf"):
            continue
        try:
            entity = _decode_entity(content)
            redirect = _parse_redirect(entity) if entity.redirects or not entity.id else None
            records = _parse_item(entity, redirect.target_qid if redirect else None)
        except ValueError, RecursionError, msgspec.DecodeError:
            invalid_count += 1
            continue
        entity_count += 1
        if redirect:
            yield [redirect]
        if records:
            yield records
    counts.update(entities=entity_count, invalid=invalid_count)


def _parse_redirect(entity: _Entity) -> Redirect | None:
    pair = entity.redirects or _RedirectPair(entity.entity, entity.redirect)
    if not pair.source:
        raise ValueError("the object has no id")
    return Redirect(_parse_qid(pair.source), _parse_qid(pair.target)) if pair.source.startswith("Q") else None


def _parse_item(entity: _Entity, target_qid: int | None) -> list[Record]:
    if not entity.id.startswith("Q") or not entity.claims:
        return []
    claims = _parse_claims(entity.claims)
    if not claims.is_relevant():
        return []
    labels = {language: text.value for language, text in (_decode_labels(entity.labels) or {}).items()}
    alias_lists = (claims.is_person() and _decode_aliases(entity.aliases)) or {}
    aliases = [(language, text.value) for language, texts in alias_lists.items() for text in texts]
    qid = target_qid or _parse_qid(entity.id)
    return entities.build_records(qid, claims, labels, aliases, _decode_sitelinks(entity.sitelinks))


def _parse_claims(statement_lists: Any) -> Claims:
    *plain, located_in, named_after, births, deaths, coordinates = msgspec.structs.astuple(statement_lists)
    qids_by_property = {}
    for property_id, statements in zip(entities.PLAIN_PROPERTIES, plain, strict=True):
        if not statements:
            continue
        first = statements[0]
        # A fast path for the usual single statement, as this loop dominates the time for a file of persons.
        if len(statements) == 1 and first.rank == "normal" and (data := first.mainsnak.datavalue) and data.value.id:
            qids_by_property[property_id] = [_parse_qid(data.value.id)]
        elif values := _select_best_values(statements):
            qids_by_property[property_id] = list(map(_get_item_qid, values))
    if located_in:
        qids_by_property[entities.LOCATED_IN] = _select_current_qids(entities.LOCATED_IN, located_in)
    if named_after:
        qids_by_property[entities.NAMED_AFTER] = _select_current_qids(entities.NAMED_AFTER, named_after)
    death_dates = _parse_dates(deaths) if deaths else ()
    is_deceased = bool(death_dates or (deaths and _has_unknown_value(deaths)))
    birth_dates = _parse_dates(births) if births else ()
    position = _parse_position(coordinates) if coordinates else None
    return Claims(qids_by_property, birth_dates, death_dates, is_deceased, position)


def _select_best_values(statements: tuple[Any, ...]) -> list[Any]:
    is_single = len(statements) == 1 and statements[0].rank == "normal"
    best = statements if is_single else entities.select_best_ranked(statements)
    return [data.value for statement in best if (data := statement.mainsnak.datavalue)]


def _has_unknown_value(statements: tuple[Any, ...]) -> bool:
    return any(statement.mainsnak.snaktype == "somevalue" for statement in entities.select_best_ranked(statements))


def _select_current_qids(property_id: str, statements: tuple[_QualifiedStatement, ...]) -> list[int]:
    temporal_statements = []
    for statement in statements:
        data, end_times = statement.mainsnak.datavalue, statement.qualifiers.end_times if statement.qualifiers else ()
        has_ended = bool(end_times) and any(snak.snaktype != "novalue" for snak in end_times)
        qid = _get_item_qid(data.value) if data else None
        temporal_statements.append(TemporalStatement(qid, statement.rank, has_ended))
    return entities.select_current_qids(property_id, temporal_statements)


def _parse_dates(statements: tuple[Any, ...]) -> list[Date]:
    return [_parse_date(value.time, value.precision) for value in _select_best_values(statements)]


@lru_cache(1 << 14)
def _parse_date(time: str, precision: int) -> Date:
    return Date(entities.parse_year(time), precision)


def _parse_position(statements: tuple[Any, ...]) -> Position | None:
    for point in _select_best_values(statements):
        if (point.globe or _EARTH_URI_SUFFIX).endswith(_EARTH_URI_SUFFIX):
            return entities.normalize_position(point.longitude, point.latitude)
    return None


def _get_item_qid(item: _ItemValue) -> int:
    return _parse_qid(item.id or f"Q{item.numeric_id}")


@lru_cache(1 << 14)
def _parse_qid(text: str) -> int:
    if not 0 < (qid := int(text[1:])) <= _MAX_QID:
        raise ValueError(f"invalid item id {text!r}")
    return qid
