import pytest
from hypothesis import given
from hypothesis import strategies as st

longitudes, latitudes = (st.floats(-limit, limit).map(lambda degrees: round(degrees, 7)) for limit in (179.9, 80))


@given(longitudes, latitudes)
def test_cell_outline_contains_its_point_and_is_one_square_kilometer(sql, lon, lat):
    cell = sql("SELECT osmq.cell_outline(osmq.cell_id(%s, %s))", lon, lat)
    assert sql("SELECT public.st_distance(%s::public.geometry, public.st_point(%s, %s, 4326))", cell, lon, lat) < 1e-9
    assert sql("SELECT public.st_area(%s::public.geography)", cell) == pytest.approx(1e6, rel=0.01)


@given(longitudes, latitudes, st.floats(0, 6.28))
def test_in_metres_and_box_around_agree_with_the_spheroid(sql, lon, lat, azimuth):
    planar_distance, is_in_box = sql(
        """SELECT ARRAY[
            public.st_distance(osmq.in_metres(a, public.st_y(a)), osmq.in_metres(b, public.st_y(a))),
            public.st_intersects(osmq.box_around(a, 100), b)::int]
        FROM public.st_point(%s, %s, 4326) AS a,
            public.geometry(public.st_project(a::public.geography, 100::float8, %s)) AS b""",
        *(lon, lat, azimuth),
    )
    assert (planar_distance, is_in_box) == (pytest.approx(100, abs=0.05), 1)


def test_length_m_across_the_antimeridian(sql):
    assert sql("SELECT osmq.length_m('SRID=4326;LINESTRING(179.999 0, -179.999 0)')") == pytest.approx(222.6, abs=0.1)


def test_stable_id_and_cell_id_keep_their_values(sql):
    assert sql("SELECT osmq.stable_id('abc')") == 0xBA7816BF8F01C
    assert sql("SELECT osmq.cell_id(0.001, 0.001)") == 10007 * 100_000 + 20015
