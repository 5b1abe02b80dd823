"""A table of text cells, and the lookup of its columns by name."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from osmq.errors import OsmqError
from osmq.ingest.tabular.decoding import UTF_8

MAX_CELLS = 100_000_000
MAX_COLUMNS = 2_000
MAX_COLUMN_NAME_LENGTH = 200

_MAX_LISTED_COLUMNS = 30
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_TRAILING_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$")


def normalize_column_name(name: str) -> str:
    """Return `name` without case, spacing and punctuation, so that "Post_ID " equals "post id"."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return _NON_ALPHANUMERIC.sub("", folded) or folded


@lru_cache(maxsize=4096)  # The header search sees each leading cell once per delimiter.
def build_column_keys(name: str) -> tuple[str, str]:
    """Return the normalized `name` with and without a trailing unit in brackets."""
    return normalize_column_name(name), normalize_column_name(_TRAILING_UNIT.sub("", name[:MAX_COLUMN_NAME_LENGTH]))


def check_table_shape(row_count: int, column_count: int, name: str) -> None:
    if column_count > MAX_COLUMNS or row_count * column_count > MAX_CELLS:
        raise OsmqError(f"{name} has over {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Split it into smaller files.")


@dataclass
class Table:
    """Equally long columns of stripped text. Header names may repeat or be empty."""

    name: str
    header: list[str]
    columns: list[list[str]]
    skipped_row_count: int = 0  # Rows with more cells than the header.
    encoding: str = UTF_8

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def _column_keys(self) -> list[tuple[str, str]]:
        return [build_column_keys(name) for name in self.header]

    def find_column_indices(self, names: Iterable[str]) -> list[int]:
        """Return the indices of the columns that have one of `names`, in the order of `names`."""
        keys = map(normalize_column_name, names)
        indices = (index for key in keys for index, column_keys in enumerate(self._column_keys) if key in column_keys)
        return list(dict.fromkeys(indices))

    def find_column(self, names: Iterable[str]) -> list[str] | None:
        """Return the cells of the first column that `find_column_indices` yields, or None."""
        indices = self.find_column_indices(names)
        return self.columns[indices[0]] if indices else None

    def require_column(
        self, description: str, names: Iterable[str], *, override: str | None = None, option: str = ""
    ) -> list[str]:
        """Return the cells of a mandatory column. `override` is the name that the user passed with `option`."""
        cells = self.find_column([override] if override else names)
        if cells is None:
            raise self.build_missing_error(f'column "{override}"' if override else f"{description} column", option)
        return cells

    def build_missing_error(self, description: str, option: str = "") -> OsmqError:
        """Return the error for an absent column. It lists the header, and names the `option` that selects a column."""
        names = [name[:40] for name in dict.fromkeys(self.header) if name and name.isprintable()]
        listing = ", ".join(names[:_MAX_LISTED_COLUMNS]) + (", ..." if len(names) > _MAX_LISTED_COLUMNS else "")
        hint = f" Name it with {option}." if option else ""
        return OsmqError(f"{self.name} has no {description} (found: {listing}).{hint}")
