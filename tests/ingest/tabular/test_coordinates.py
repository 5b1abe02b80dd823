import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.tabular import parse_coordinate_pairs, parse_degrees, read_table


def parse_positions(text):
    table = read_table(text.encode(), ["lat", "lon"])
    longitude_columns, latitude_columns = (
        [table.columns[index] for index in table.find_column_indices([name])] for name in ("lon", "lat")
    )
    return np.column_stack(parse_coordinate_pairs(table, list(zip(longitude_columns, latitude_columns, strict=True))))


@pytest.mark.parametrize("cell", ["-27,5", "-27.5", "27.5° S", "W 27.5", "27°30'S", "27° 29' 60\" S", "-27°30'"])
def test_parse_degrees_reads_every_notation(cell):
    assert parse_degrees([cell]) == pytest.approx([-27.5])


@given(st.text("0123456789-., NSEW°'\"²", max_size=24))
def test_parse_degrees_never_raises(cell):
    assert len(parse_degrees([cell])) == 1


@pytest.mark.parametrize(
    "text",
    [
        "lat,N/S,lon,E/W\n33.4,S,70.6,W",
        "lat,N/S,lon,E/W\n-33.4,S,-70.6,W",
        "lat,,lon,\n33.4,s,70.6,w",
        "lon_dir,lat_dir,lat,lon\nWest,South,33.4,70.6",
        "lat,lon,EW,NS\n33.4,70.6,W,S",
    ],
)
def test_parse_coordinate_pairs_applies_hemisphere_columns(text):
    assert parse_positions(text).tolist() == [[-70.6, -33.4]]


def test_parse_coordinate_pairs_applies_hemisphere_per_row():
    assert parse_positions("lat,NS,lon,EW\n1,N,2,W\n1,S,2,E").tolist() == [[-2, 1], [2, -1]]


@pytest.mark.parametrize("text", ["lat,lon,heading\n1,2,W\n1,2,E", "lat,lon,side\n1,2,W\n1,2,N"])
def test_parse_coordinate_pairs_ignores_compass_directions(text):
    assert parse_positions(text).tolist() == [[2, 1], [2, 1]]


def test_parse_coordinate_pairs_rejects_unknown_hemisphere():
    with pytest.raises(OsmqError, match='E/W holds "o", which is neither east nor west'):
        parse_positions("lat,lon,E/W\n1,2,E\n1,2,O")


def test_parse_coordinate_pairs_uses_first_complete_pair_per_row():
    positions = parse_positions("lat,lon,lat,lon\n1,2,9,9\n9,,3,4\n5,,,6")

    np.testing.assert_array_equal(positions, [[2, 1], [4, 3], [np.nan, np.nan]])
