"""Results on standard output, as lines, tables, CSV or JSON. Text from the data stays text in each."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from osmq.progress import sanitize_text

type Rows = Sequence[Mapping[str, Any]]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def confirm_action(question: str, yes: bool) -> None:
    """Abort the command unless the answer is yes."""
    if not yes:
        hint = "" if sys.stdin.isatty() else " (--yes skips this question)"
        typer.confirm(question + hint, abort=True, err=True)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(sanitize_text(line))


def print_rows(rows: Rows, output_format: Format, columns: Sequence[str] = ()) -> None:
    if output_format == Format.JSON:
        print_json(rows)
    elif output_format == Format.CSV:
        print_csv(rows, columns)
    else:
        print_table(rows)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=_convert_to_json))


def print_csv(rows: Rows, columns: Sequence[str] = ()) -> None:
    """Print `rows` as CSV. `columns` provides the header if there are no rows."""
    columns = columns or (list(rows[0]) if rows else [])
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([columns] if columns else [])
    writer.writerows([_convert_to_cell(row[name]) for name in columns] for row in rows)


def print_table(rows: Rows) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    values = [[row.get(name) for row in rows] for name in columns]
    texts = [[name, *_format_column(column)] for name, column in zip(columns, values, strict=True)]
    widths = [max(map(len, column)) for column in texts]
    is_numeric = [
        any(isinstance(value, int | float) and not isinstance(value, bool) for value in column) for column in values
    ]
    for line in zip(*texts, strict=True):
        cells = zip(line, widths, is_numeric, strict=True)
        print(
            "  ".join(
                text.rjust(width) if is_right_aligned else text.ljust(width) for text, width, is_right_aligned in cells
            ).rstrip()
        )


def _format_column(column: list[Any]) -> list[str]:
    """Format `column`. Rounded numbers keep their decimals, such as five for a coordinate; the others get three."""
    numbers = [value for value in column if isinstance(value, float)]
    decimals = next(
        (decimals for decimals in range(6) if all(round(number, decimals) == number for number in numbers)), 3
    )
    return [_format_value(value, decimals) for value in column]


def _format_value(value: Any, decimals: int) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return sanitize_text(str(value)).replace("\n", " ")


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else float(value)


def _convert_to_cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, default=_convert_to_json)
    if isinstance(value, str):
        # A spreadsheet would run it as a formula.
        return sanitize_text(f"'{value}" if _FORMULA_START.match(value) else value)
    return value.isoformat() if isinstance(value, date) else value
