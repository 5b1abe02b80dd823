import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.ingest.tabular import normalize_id, parse_numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["27.5", "-1085.25"],
        ["27,5", "-1.085,25"],
        ["27.5", "-1,085.25"],
        ["27,5", "−1\u00a0085,25"],
        ["２７.５", "-1085.25"],
    ],
)
def test_parse_numbers_reads_every_locale(cells):
    assert parse_numbers(cells).tolist() == [27.5, -1085.25]


def test_parse_numbers_returns_nan_for_text():
    assert np.isnan(parse_numbers(["", "n/a", "inf", "#REF!", "about 3"])).all()


@given(st.text("0123456789-.,e '²", max_size=12))
def test_parse_numbers_never_returns_infinity(cell):
    assert not np.isinf(parse_numbers([cell])[0])


@pytest.mark.parametrize(("cell", "expected_id"), [("12.0", "12"), ("\u200b12", "12"), ("1.05", "1.05")])
def test_normalize_id_reverts_spreadsheet_changes(cell, expected_id):
    assert normalize_id(cell) == expected_id
