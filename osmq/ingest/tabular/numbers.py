"""Numbers and ids from columns of text."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]

_GROUP_SEPARATOR = re.compile(r"[\s'’]")


def normalize_id(cell: str) -> str:
    """Return the id in `cell` without invisible characters, and without the ".0" that spreadsheets append."""
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", cell))).strip()
    return text[:-2] if re.fullmatch(r"\d+[.,]0", text) else text


def parse_numbers(cells: Sequence[str]) -> FloatArray:
    """Return one finite number or NaN per cell. The whole column determines the decimal separator."""
    try:
        numbers = np.array(cells, dtype=np.float64)
    except ValueError:
        separators = (".", ",") if _has_decimal_commas(cells) else (",", ".")
        numbers = np.array([parse_number(cell, *separators) for cell in cells], dtype=np.float64)
    numbers[~np.isfinite(numbers)] = np.nan
    return numbers


def parse_number(cell: str, group_separator: str = ",", decimal_separator: str = ".") -> float:
    """Return the number in `cell`, or NaN."""
    text = cell.replace(group_separator, "").replace(decimal_separator, ".")
    try:
        return float(text)
    except ValueError:
        try:
            return float(_GROUP_SEPARATOR.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-"))
        except ValueError:
            return math.nan


def _has_decimal_commas(cells: Sequence[str]) -> bool:
    score = 0
    for cell in cells:
        if "," in cell:
            score += 1 if cell.count(",") == 1 and cell.rfind(",") > cell.rfind(".") else -2
        elif cell.count(".") == 1 and len(cell.partition(".")[2]) != 3:
            score -= 2
    return score > 0
