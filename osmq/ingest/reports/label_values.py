"""Parses labels as users write them, in a report file or a label file."""

from collections.abc import Iterable, Sequence

from osmq.errors import OsmqError
from osmq.ingest.tabular import normalize_id

_CREDIBLE = ("credible", "yes", "y", "true", "1", "verified", "reliable", "informative")
_UNRELIABLE = ("unreliable", "no", "n", "false", "0", "unverified", "not credible", "not verified", "uninformative")
_LABELS = dict.fromkeys(_CREDIBLE, True) | dict.fromkeys(_UNRELIABLE, False)
_MISSING_VALUES = ("", "-", "?", "n/a", "na", "none", "null", "unknown")


def parse_labels(cells: Sequence[str], file_name: str, credible_value: str | None = None) -> list[bool | None]:
    """Return True (credible), False (unreliable) or None per cell. With `credible_value`, other values are False."""
    values = {cell: _normalize_label(cell) for cell in set(cells)}
    if credible_value is not None:
        expected = _normalize_label(credible_value)
        if expected not in values.values():
            raise OsmqError(
                f'no label in {file_name} is "{credible_value}" (found: {_format_values(values.values())}).'
            )
        return [None if values[cell] in _MISSING_VALUES else values[cell] == expected for cell in cells]
    if unknown_values := set(values.values()).difference(_LABELS, _MISSING_VALUES):
        raise OsmqError(
            f"{file_name} has labels other than credible and unreliable, or yes and no: "
            f"{_format_values(unknown_values)}. Correct them or, when loading reports, name the value that means "
            "credible with --credible."
        )
    return [_LABELS.get(values[cell]) for cell in cells]


def _normalize_label(cell: str) -> str:
    return " ".join(normalize_id(cell).casefold().split())


def _format_values(values: Iterable[str]) -> str:
    return ", ".join(f'"{value[:40]}"' for value in sorted(set(values))[:6])
