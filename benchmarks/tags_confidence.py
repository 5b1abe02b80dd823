"""Builds the tag stage's agreement_rates.json from mappers' later edits, and scores it with each place left out."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import osmium
from common import create_argument_parser, create_temporary_database, run_osmq
from pairs import HELD_OUT_DIRECTORY, PAIRS, Pair

from osmq import paths
from osmq.cli.output import print_table
from osmq.db import Database, connect
from osmq.stages.tags.confidence import FILE_NAME

EVIDENCE_TYPES = ("subtag", "tag", "name", "neighbor", "case", "typo")


class Decision(NamedTuple):
    """A finding whose object a mapper later retagged. `support` is the factor on its evidence type's rate."""

    place: str
    evidence_type: str
    pattern: str
    support: float
    is_agreed: bool


def list_decisions(db: Database, pair: Pair, later_path: Path) -> list[Decision]:
    findings = db.fetch_rows("osmq_internal.tags_findings")
    id_filter = osmium.filter.IdFilter(finding["osm_id"] for finding in findings)
    later_objects = osmium.FileProcessor(later_path).with_filter(id_filter)
    later_tags = {(osm_object.type_str(), osm_object.id): dict(osm_object.tags) for osm_object in later_objects}
    decisions = []
    for finding in findings:
        tags = later_tags.get((finding["osm_type"][0], finding["osm_id"]))
        if tags and tags != db.call_function("osmq_internal.get_object_tags", finding["osm_type"], finding["osm_id"]):
            evidence, (key, _, value) = finding["evidence"], finding["suggested_value"].partition("=")
            support = (evidence["support_count"] + 1) / (evidence["object_count"] + 2) if "term" in evidence else 1
            decisions.append(
                Decision(pair.place, evidence["type"], finding["pattern"], support, tags.get(key) == value)
            )
    return decisions


def estimate_rates(decisions: Sequence[Decision]) -> dict[str, float]:
    """Return each type's rate, with one pseudo-count per outcome. One pattern in one place has a total weight of 1."""
    group_sizes = Counter((decision.place, decision.pattern) for decision in decisions)
    agreements, supports = dict.fromkeys(EVIDENCE_TYPES, 1.0), dict.fromkeys(EVIDENCE_TYPES, 2.0)
    for decision in decisions:
        weight = 1 / group_sizes[decision.place, decision.pattern]
        agreements[decision.evidence_type] += weight * decision.is_agreed
        supports[decision.evidence_type] += weight * decision.support
    return {name: round(min(agreements[name] / supports[name], 0.99), 3) for name in EVIDENCE_TYPES}


def write_rates(directory: Path, decisions: Sequence[Decision]) -> dict[str, float]:
    content = {
        "credit": "© OpenStreetMap contributors, ODbL 1.0",
        "places": sorted({decision.place for decision in decisions}),
        "decisions": Counter(decision.evidence_type for decision in decisions),
        "rates": (rates := estimate_rates(decisions)),
    }
    directory.mkdir(parents=True, exist_ok=True)
    (directory / FILE_NAME).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return rates


def write_calibrations(decisions: Sequence[Decision]) -> None:
    """Write the package's rates and those that leave out each place, and print how the latter score."""
    write_rates(paths.PACKAGE_DIRECTORY / "stages" / "tags" / "data", decisions)
    held_out_rates = {
        place: write_rates(HELD_OUT_DIRECTORY / place / "tags", [row for row in decisions if row.place != place])
        for place in {pair.place for pair in PAIRS}
    }
    print_table(
        [
            {
                "evidence": name,
                "decisions": len(rows),
                "patterns": len({(row.place, row.pattern) for row in rows}),
                "confidence": sum(held_out_rates[row.place][name] * row.support for row in rows) / len(rows),
                "agreed": sum(row.is_agreed for row in rows) / len(rows),
            }
            for name in EVIDENCE_TYPES
            if (rows := [decision for decision in decisions if decision.evidence_type == name])
        ]
    )


def main() -> None:
    data_directory, decisions = create_argument_parser(__doc__).parse_args().shared / "data", []
    for pair in PAIRS:
        earlier_path, later_path = pair.get_paths(data_directory)
        with create_temporary_database() as url:
            run_osmq(url, "ingest", "osm", earlier_path)
            run_osmq(url, "refresh", "tags")
            with connect(url) as db:
                decisions += list_decisions(db, pair, later_path)
    write_calibrations(decisions)


if __name__ == "__main__":
    main()
