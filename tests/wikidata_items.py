"""Builds made-up Wikidata items in the format of the JSON dump."""

import json
from string import ascii_lowercase

from osmq.ingest import wikidata

MALE = 6581097
FEMALE = 6581072
WRITER = 36180
COMPOSER = 36834
STREET = 79007
_EDITIONS = ["de", "en", "fr", "nl", "da", "pl", "cs", "sk", "it", "es", "pt", "fi", "sv"]
_EDITIONS += [first + second for first in "xyzw" for second in ascii_lowercase]


def build_snak(value, precision=9):
    """`value` is an item number, a position (lon, lat[, globe]), a year as text, "somevalue" or "novalue"."""
    if value in ("somevalue", "novalue"):
        return {"snaktype": value}
    if isinstance(value, int):
        value = {"entity-type": "item", "numeric-id": value, "id": f"Q{value}"}
    elif isinstance(value, str):
        value = {"time": f"{int(value):+05d}-00-00T00:00:00Z", "precision": precision}
    else:
        globe = f"http://www.wikidata.org/entity/Q{value[2] if len(value) > 2 else 2}"
        value = {"longitude": value[0], "latitude": value[1], "globe": globe}
    return {"snaktype": "value", "datavalue": {"value": value}}


def build_statement(value, rank="normal", precision=9, end_time=None):
    qualifiers = {"qualifiers": {"P582": [build_snak(end_time)]}} if end_time else {}
    return {"mainsnak": build_snak(value, precision), "rank": rank, **qualifiers}


def build_item(qid, labels, aliases=None, sitelink_count=0, **claims):
    """Each of `claims` is a value, a statement, or a list of those."""
    labels = labels if isinstance(labels, dict) else {"mul": labels}
    value_lists = {name: values if isinstance(values, list) else [values] for name, values in claims.items() if values}
    return {
        "type": "item",
        "id": f"Q{qid}",
        "labels": {code: {"language": code, "value": text} for code, text in labels.items()},
        "aliases": {code: [{"language": code, "value": text}] for code, text in (aliases or {}).items()},
        "claims": {
            name: [value if isinstance(value, dict) else build_statement(value) for value in values]
            for name, values in value_lists.items()
        },
        "sitelinks": {f"{code}wiki": {"site": f"{code}wiki", "title": ""} for code in _EDITIONS[:sitelink_count]},
    }


def build_person(qid, labels, birth_year=1810, death_year=1880, sitelink_count=40, **options):
    defaults = {"P31": 5, "P21": MALE, "P106": WRITER, "P569": str(birth_year), "P570": death_year and str(death_year)}
    return build_item(qid, labels, sitelink_count=sitelink_count, **defaults | options)


def build_redirect(qid, target_qid):
    return {"entity": f"Q{qid}", "redirect": f"Q{target_qid}"}


def format_dump(items):
    return "[\n" + ",\n".join(json.dumps(item, ensure_ascii=False) for item in items) + "\n]\n"


def write_dump(path, items):
    path.write_text(format_dump(items), "utf-8")
    return path


def load_items(db, directory, items):
    return wikidata.load_files(db, [write_dump(directory / "dump.json", items)])
