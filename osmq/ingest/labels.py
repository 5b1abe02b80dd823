"""A table of ids and labels, for any stage."""

from pathlib import Path

from osmq.errors import OsmqError
from osmq.ingest.tabular import describe_encoding, normalize_id, read_table
from osmq.progress import log_message

_ID_COLUMNS = ("id", "source id", "slice id")
_LABEL_COLUMNS = ("label", "verdict")


def read_labels(path: Path, deployment: str | None = None, encoding: str | None = None) -> dict[str, str]:
    """Return the lower-case labels by id. With `deployment`, or a column of that name, an id becomes DEPLOYMENT:id."""
    table = read_table(path, [*_ID_COLUMNS, *_LABEL_COLUMNS], encoding=encoding)
    id_cells, label_cells = table.require_column("id", _ID_COLUMNS), table.require_column("label", _LABEL_COLUMNS)
    if table.skipped_row_count:
        raise OsmqError(f"{path.name} has rows with more cells than its header. Put cells with commas in quotes.")
    deployments = table.find_column(["deployment"]) or [""] * len(table)
    labels: dict[str, str] = {}
    for id_cell, label, row_deployment in zip(id_cells, map(str.lower, label_cells), deployments, strict=True):
        if not label:
            continue
        if not id_cell:
            raise OsmqError(f'{path.name} has the label "{label}" on a row without an id.')
        # osmq writes an id such as -5 after an apostrophe, so that a spreadsheet does not evaluate it.
        key = ":".join(filter(None, (row_deployment or deployment, normalize_id(id_cell).removeprefix("'"))))
        if labels.setdefault(key, label) != label:
            raise OsmqError(f'{path.name} labels {key} both "{labels[key]}" and "{label}". Keep one.')
    if not labels:
        raise OsmqError(f"{path.name} has no label filled in.")
    for line in describe_encoding(path.name, table.encoding):
        log_message(line)
    return labels
