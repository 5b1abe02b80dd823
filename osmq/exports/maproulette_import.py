"""Imports the task statuses of a MapRoulette challenge as reviews."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from osmq.db import Database, rows_to_columns
from osmq.errors import OsmqError
from osmq.exports.maproulette import FINDINGS_PROPERTY
from osmq.findings import Status
from osmq.ingest.geojson import read_features
from osmq.ingest.tabular import normalize_column_name, read_bytes, read_table

REVIEWER = "MapRoulette"
# A finding's id and the hash of its proposal. The letter keeps a spreadsheet from rounding the id to 15 digits.
_REFERENCE_PATTERN = re.compile(r"\bf([0-9]{1,18})(?:-([0-9a-f]{6}))?\b")
_NAME_COLUMNS = ("TaskName", "mr_taskName")
_STATUS_COLUMNS = ("TaskStatus", "mr_taskStatus")
# By the normalized name or the number of a task's status.
_VERDICTS = {
    **dict.fromkeys(("fixed", "1", "alreadyfixed", "5"), Status.CONFIRMED.value),
    **dict.fromkeys(("notanissue", "falsepositive", "2"), Status.DISMISSED.value),
    **dict.fromkeys(("created", "skipped", "deleted", "toohard", "cantcomplete", "answered", "validated", "disabled")),
    **dict.fromkeys("0346789"),
}


@dataclass(frozen=True)
class _Task:
    name: str
    findings_property: str
    status: str
    mapped_on: str = ""


def import_verdicts(db: Database, path: Path, encoding: str | None = None) -> Counter[str]:
    """Read a challenge's CSV or GeoJSON export, without the mappers' names.

    Return the number of findings that are "confirmed", "dismissed", "repeated", "outdated" or "unknown", and the
    number of tasks that are "undecided" or "foreign".
    """
    tasks = _read_tasks(path, encoding)
    counts: Counter[str] = Counter()
    rows = []
    for task in tasks:
        if (status := normalize_column_name(task.status)) not in _VERDICTS:
            raise OsmqError(f'{path.name} has the task status "{task.status[:40]}", which MapRoulette does not use.')
        name_references = _REFERENCE_PATTERN.findall(task.name.lower())
        references = name_references or _REFERENCE_PATTERN.findall(task.findings_property.lower())
        if not references:
            counts["foreign"] += 1
        elif verdict := _VERDICTS[status]:
            # Under any other name, a rebuild can have replaced the task's findings after it was completed.
            mapped_at = None if name_references else _parse_timestamp(task.mapped_on, path.name)
            rows += [(int(digits), proposal_hash or None, verdict, mapped_at) for digits, proposal_hash in references]
        else:
            counts["undecided"] += 1
    if tasks and counts["foreign"] == len(tasks):
        raise OsmqError(
            f'no task in {path.name} names a finding; the first is "{tasks[0].name[:40]}". If osmq made the challenge, '
            f"export it as GeoJSON: MapRoulette's CSV has no values for {FINDINGS_PROPERTY}."
        )
    columns = rows_to_columns(("finding_ids", "proposal_hashes", "verdicts", "mapped_at"), rows)
    for row in db.execute_script("publish/import_verdicts", reviewer=REVIEWER, **columns):
        counts[row["outcome"]] += row["finding_count"]
    return counts


def _read_tasks(path: Path, encoding: str | None) -> list[_Task]:
    data = read_bytes(path, path.name)
    if data.lstrip(b"\xef\xbb\xbf\xff\xfe\x00\x1e \t\r\n").startswith(b"{"):
        features = read_features(data, path.name, encoding)
        if not all("mr_taskStatus" in feature.properties for feature in features):
            raise OsmqError(f"{path.name} has a feature without mr_taskStatus. Export the challenge from MapRoulette.")
        keys = ("mr_taskName", FINDINGS_PROPERTY, "mr_taskStatus", "mr_mappedOn")
        values = ([feature.properties.get(key) for key in keys] for feature in features)
        return [_Task(*("" if value is None else str(value) for value in row)) for row in values]
    table = read_table(data, [FINDINGS_PROPERTY, *_NAME_COLUMNS, *_STATUS_COLUMNS], name=path.name, encoding=encoding)
    if table.skipped_row_count:
        raise OsmqError(f"{path.name} has rows with more cells than its header. Export the challenge as GeoJSON.")
    statuses = table.require_column("TaskStatus", _STATUS_COLUMNS)
    names, references = (
        table.find_column(keys) or [""] * len(statuses) for keys in (_NAME_COLUMNS, [FINDINGS_PROPERTY])
    )
    return [_Task(*cells) for cells in zip(names, references, statuses, strict=True) if any(cells)]


def _parse_timestamp(text: str, file_name: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text else None
    except ValueError as error:
        raise OsmqError(f'{file_name} has the mr_mappedOn "{text[:40]}", which is not an ISO 8601 time.') from error
