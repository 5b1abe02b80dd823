import datetime as dt

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from osmq.db.tables.map import coverage_pieces

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
integers = st.integers(-(2**63), 2**63 - 1)
VALUES = {
    "integer_value": integers,
    "float_value": st.floats(allow_nan=False),
    "flag": st.booleans(),
    "text_value": texts,
    "blob": st.binary(),
    "document": st.dictionaries(texts, texts | st.integers(-9, 9)),
    "created_at": st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2100, 1, 1), timezones=st.just(dt.UTC)),
    "day": st.dates(),
    "ids": st.lists(integers),
    "names": st.lists(texts | st.none()),
}


@pytest.fixture(scope="module")
def temporary_db(server):
    server.connection.execute(
        """CREATE TEMPORARY TABLE samples (key int, integer_value int8, float_value float8, flag bool,
        text_value text, blob bytea, document jsonb, created_at timestamptz, day date, ids int8[], names text[])"""
    )
    return server


@given(st.lists(st.fixed_dictionaries({name: values | st.none() for name, values in VALUES.items()}), max_size=4))
def test_copy_rows_round_trip(temporary_db, rows):
    rows = [{"key": key, **row} for key, row in enumerate(rows)]
    temporary_db.replace_rows("pg_temp.samples", {name: [row[name] for row in rows] for name in ("key", *VALUES)})
    assert sorted(temporary_db.fetch_rows("pg_temp.samples"), key=lambda row: row["key"]) == rows
    columns = temporary_db.read_columns("pg_temp.samples", columns=["text_value", "blob", "document", "ids"])
    for name in ("text_value", "blob", "document"):
        assert columns[name].tolist() == [row[name] for row in rows]
    assert [ids.tolist() for ids in columns["ids"]] == [row["ids"] or [] for row in rows]


def test_replace_rows_keeps_other_keys(temporary_db):
    temporary_db.replace_rows(
        "pg_temp.samples", {"key": np.array([3, 1, 2]), "float_value": np.array([0.3, np.nan, 0.2])}
    )
    temporary_db.replace_rows(
        "pg_temp.samples", {"key": [2], "float_value": [9.0], "text_value": ["a\0b"]}, keys=np.array([2, 3])
    )
    columns = temporary_db.read_columns("pg_temp.samples")
    np.testing.assert_equal(columns["float_value"], [np.nan, 9.0])
    assert columns["text_value"].tolist() == [None, "ab"]


def test_copy_rows_and_parameters_bind_shapely_geometry(db):
    square = shapely.box(24, 60, 25, 61)

    db.copy_rows(coverage_pieces, {"geom": [square]})

    [stored] = db.read_columns(coverage_pieces)["geom"]
    assert (shapely.from_wkb(stored), shapely.get_srid(shapely.from_wkb(stored))) == (square, 4326)
    assert db.fetch_rows(coverage_pieces, geom=square) == [{"geom": stored}]
