import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.types.json import Jsonb

MODES = ("car", "bike", "foot")


def parse_tags(text):
    return Jsonb(dict(tag.split("=") for tag in text.split()))


@pytest.mark.parametrize(
    ("value", "expected_kmh"),
    [
        *[("50", 50), ("130", 130), ("7,5", 7.5), ("50 km/h", 50), ("30 mph", 48.28), ("20MPH", 32.19)],
        *[("10 knots", 18.52), ("70|100", 100), ("50;80;60", 80), ("100; 60; 100", 100), ("DE:zone:30", 30)],
        *[("none", None), ("signals", None), ("CH:urban", None), ("0", None), ("70100", None), ("", None)],
    ],
)
def test_maxspeed_kmh_parses_units_and_lists(sql, value, expected_kmh):
    assert sql("SELECT osmq.maxspeed_kmh(%s)", Jsonb({"maxspeed": value})) == pytest.approx(expected_kmh, abs=0.01)


@pytest.mark.parametrize(
    ("value", "expected_count"), [("2", 2), ("1;1", 1), ("1.5", 1), ("two", None), ("0", None), ("999", None)]
)
def test_lanes_parses_first_count(sql, value, expected_count):
    assert sql("SELECT osmq.lanes(%s)", Jsonb({"lanes": value})) == expected_count


@pytest.mark.parametrize(
    ("value", "expected_m"),
    [
        *[("2.5", 2.5), ("2,5 m", 2.5), ("3 metres", 3), ("250 cm", 2.5), ("2500 mm", 2.5), ("2500MM", 2.5)],
        *[("10 ft", 3.048), ("10'", 3.048), ("8'6\"", 2.591), ("8 ft 6 in", 2.591), ("8′ 6″", 2.591), ("8'6''", 2.591)],
        *[('48"', 1.219), ("48''", 1.219), ("48 inches", 1.219), ("2 yd", 1.829), ("250-300 cm", 2.5)],
        *[("10';12'", 3.048), ("3 m (10 ft)", 3), ("2 left", 2), ("narrow", None), ("", None)],
    ],
)
def test_width_m_converts_units(sql, value, expected_m):
    assert sql("SELECT osmq.width_m(%s)", Jsonb({"width": value})) == pytest.approx(expected_m, abs=0.001)


@pytest.mark.parametrize(
    ("tags", "expected_by_mode"),
    [
        ("highway=trunk", [0, 0, 0]),
        ("highway=motorway", [1, 1, 0]),
        ("highway=motorway oneway=no", [0, 0, 0]),
        ("highway=primary junction=roundabout", [1, 1, 0]),
        ("highway=primary oneway=-1", [-1, -1, 0]),
        ("highway=primary oneway=yes oneway:bicycle=no", [1, 0, 0]),
        ("highway=path oneway:foot=yes", [0, 0, 1]),
        ("highway=primary oneway=yes cycleway=opposite_lane", [1, 0, 0]),
        ("highway=primary oneway=yes cycleway:left=lane cycleway:left:oneway=-1", [1, 0, 0]),
        ("highway=primary oneway=yes cycleway:both=track cycleway:both:oneway=no", [1, 0, 0]),
        ("highway=primary oneway=yes cycleway=track cycleway:oneway=no", [1, 0, 0]),
        ("highway=primary oneway=yes cycleway:right=lane cycleway:right:oneway=yes", [1, 1, 0]),
        ("highway=primary oneway=yes cycleway:left=separate cycleway:left:oneway=no", [1, 1, 0]),
        ("highway=primary oneway=-1 cycleway:left=lane cycleway:left:oneway=-1", [-1, -1, 0]),
        ("highway=primary oneway=-1 cycleway:right=lane cycleway:right:oneway=yes", [-1, 0, 0]),
        ("highway=primary bicycle:backward=no", [0, 1, 0]),
        ("highway=primary bicycle:backward=use_sidepath", [0, 0, 0]),
        ("highway=primary bicycle=no bicycle:backward=yes", [0, -1, 0]),
        ("highway=primary motor_vehicle:forward=agricultural;forestry", [-1, 0, 0]),
        ("highway=primary vehicle:backward=no bicycle=yes", [1, 0, 0]),
        ("highway=primary access:forward=no", [-1, -1, -1]),
        ("highway=primary oneway=yes bicycle:backward=yes", [1, 0, 0]),
        ("highway=primary oneway=-1 bicycle:forward=designated", [-1, 0, 0]),
        ("highway=primary oneway=yes bicycle:forward=yes", [1, 1, 0]),
    ],
)
def test_oneway_by_mode(sql, tags, expected_by_mode):
    assert [sql("SELECT osmq.oneway(%s, %s)", parse_tags(tags), mode) for mode in MODES] == expected_by_mode


@pytest.mark.parametrize(
    ("tags", "expected_modes"),
    [
        ("highway=residential", "car bike foot"),
        ("highway=residential construction=minor", "car bike foot"),
        ("highway=motorway", "car"),
        ("highway=footway access=yes", "foot"),
        ("highway=footway bicycle=yes", "bike foot"),
        ("highway=service access=private foot=yes", "foot"),
        ("highway=track vehicle=no", "foot"),
        ("highway=track motor_vehicle=forestry", "bike foot"),
        ("highway=track motor_vehicle=agricultural;forestry", "bike foot"),
        ("highway=track motor_vehicle=agricultural;destination", "car bike foot"),
        ("highway=track access=private;forestry;", ""),
        ("highway=primary bicycle=no bicycle:backward=yes", "car bike foot"),
        ("highway=primary bicycle:forward=no bicycle:backward=no", "car foot"),
        ("highway=primary oneway=yes bicycle:forward=no", "car foot"),
        ("highway=construction", ""),
        ("highway=construction construction=cycleway bicycle=designated foot=yes", ""),
        ("highway=proposed motor_vehicle=yes bicycle:forward=yes", ""),
        ("highway=abandoned foot=yes", "foot"),
        ("building=yes", ""),
    ],
)
def test_is_allowed_by_mode(sql, tags, expected_modes):
    modes = [mode for mode in MODES if sql("SELECT osmq.is_allowed(%s, %s)", parse_tags(tags), mode)]
    assert modes == expected_modes.split()


@pytest.mark.parametrize(
    ("tags", "expected_by_direction"),
    [
        ("highway=primary", [True, True]),
        ("highway=primary oneway=-1", [False, True]),
        ("highway=primary bicycle=no", [False, False]),
        ("highway=primary bicycle:forward=use_sidepath", [False, True]),
        ("highway=primary oneway=yes bicycle:backward=yes", [True, True]),
        ("highway=primary oneway=yes bicycle:forward=no bicycle:backward=yes", [False, True]),
    ],
)
def test_oneway_and_access_by_direction_for_bike(sql, tags, expected_by_direction):
    query = """SELECT osmq.oneway(tags, 'bike') <> CASE WHEN is_forward THEN -1 ELSE 1 END
        AND osmq_internal.is_access_granted(osmq_internal.get_directional_access(tags, 'bike', is_forward))
        FROM (VALUES (%s::jsonb, %s)) AS way (tags, is_forward)"""
    assert [sql(query, parse_tags(tags), is_forward) for is_forward in (True, False)] == expected_by_direction


@given(st.text("0123456789.,;|:-e mphkftin/'\"٣", max_size=25))
def test_tag_functions_return_valid_results_for_any_value(sql, value):
    tags = Jsonb(dict.fromkeys(["maxspeed", "lanes", "width", "oneway", "motorcar:backward"], value))
    query = "SELECT ARRAY[osmq.maxspeed_kmh(t), osmq.lanes(t), osmq.width_m(t), osmq.oneway(t)] FROM to_jsonb(%s) AS t"
    speed_kmh, lane_count, width_m, oneway = sql(query, tags)
    assert 0 < (speed_kmh or 1) <= 400
    assert 0 < (lane_count or 1) < 100
    assert (width_m or 0) >= 0
    assert oneway in (-1, 0, 1)
