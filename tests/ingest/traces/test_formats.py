import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.traces.formats import can_read, read_tracks
from osmq.ingest.traces.sources import Source
from osmq.ingest.traces.track import ReadOptions
from tests.trace_files import build_fit, build_gpx, build_straight_points, build_tcx, format_time

POINTS = build_straight_points(60).round(7)


def build_csv(header, format_row, points=POINTS):
    return "\n".join([header, *(format_row(*point) for point in points.tolist())])


def build_feature(geometry_type, coordinates, **properties):
    geometry = {"type": geometry_type, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def read_content(directory, name, content, **options):
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tracks(Source(directory / name), ReadOptions(**options))


FIT = build_fit(POINTS)
FILES = {
    "a.gpx": build_gpx(POINTS),
    "old.GPX": build_gpx(POINTS, version="1.0"),
    "bom.gpx": "\ufeff" + build_gpx(POINTS),
    "utf16.gpx": build_gpx(POINTS).encode("utf-16"),
    "a.tcx": build_tcx(POINTS),
    "a.fit": FIT,
    "misnamed.gpx": FIT,
    "a.csv": build_csv("lat,lon,time", lambda x, y, t: f"{y},{x},{format_time(t)}"),
    "german.csv": build_csv(
        "Fahrt\n\nBreitengrad;Längengrad;Timestamp", lambda x, y, t: f"{y};{x};{t:.0f}".replace(".", ",")
    ).encode("cp1252"),
    "date_and_time.csv": build_csv(
        "Date,Time,lng,lat", lambda x, y, t: f"{format_time(t)[:-1].replace('T', ',')},{x},{y}"
    ),
    "newest_first.csv": build_csv("x,y,time", lambda x, y, t: f"{x},{y},{t * 1000:.0f}", POINTS[::-1]),
    "nanoseconds.csv": build_csv("time,seconds_elapsed,lon,lat", lambda x, y, t: f"{t:.0f}000000000,0,{x},{y}"),
    "numbered.csv": build_csv("id,lat,lon,time,track", lambda x, y, t: f"{t},{y},{x},{format_time(t)},{t % 2}"),
    "merged.csv": build_csv(
        "time,lat,lon,latitude,longitude", lambda x, y, t: f"{t},{y},{x},," if t % 2 else f"{t},,,{y},{x}"
    ),
    "line.geojson": json.dumps(
        build_feature(
            "LineString", POINTS[:, :2].tolist(), coordTimes=list(map(format_time, POINTS[:, 2])), name="cut \ud83d"
        )
    ),
    "measured.json": json.dumps({"type": "LineString", "coordinates": [[x, y, 30, t] for x, y, t in POINTS.tolist()]}),
    "points.geojson": json.dumps(
        {"features": [build_feature("Point", [x, y], time=format_time(t)) for x, y, t in POINTS.tolist()]}
    ),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_read_tracks_returns_same_points_for_every_format(tmp_path, name, suffix):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()

    [track] = read_content(tmp_path, name + suffix, gzip.compress(data) if suffix else data)

    np.testing.assert_allclose(track.points, POINTS, rtol=0, atol=1e-7)
    assert can_read(tmp_path / (name + suffix))


def test_can_read_accepts_table_of_undeterminable_encoding(tmp_path):
    (tmp_path / "a.csv").write_text("lat,lon,name\n50,10,Köprü yıkıldı sağ şerit", encoding="cp1254")

    assert can_read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("content", "expected_seconds"),
    [
        ("lon,lat,t_s\n10,50,2\n10.001,50,3", [2, 3]),
        ("lon,lat\n10,50\n10.001,50", [np.nan, np.nan]),
        ("lon,lat,time\n10,50,23:59:59\n10.001,50,00:00:01", [86_399, 86_401]),
    ],
)
def test_read_tracks_reads_table_without_dates(tmp_path, content, expected_seconds):
    [track] = read_content(tmp_path, "a.csv", content)

    np.testing.assert_array_equal(track.points[:, 2], expected_seconds)


def test_read_tracks_applies_hemisphere_columns(tmp_path):
    [track] = read_content(tmp_path, "a.csv", "LATITUDE,N/S,LONGITUDE,E/W\n33.4,S,70.6,W")

    assert track.points[0, :2].tolist() == [-70.6, -33.4]


def test_read_tracks_does_not_fill_missing_positions_from_x_and_y(tmp_path):
    [track] = read_content(tmp_path, "a.csv", "lat,lon,x,y\n50,10,0.1,0.2\n,,0.3,0.4")

    np.testing.assert_array_equal(track.points[:, :2], [[10, 50], [np.nan, np.nan]])


def test_read_tracks_separates_interleaved_traces(tmp_path):
    content = build_csv("Trip ID,lat,lon,mode", lambda x, y, _: f"a,{y},{x},bike\nb,{-y},{x},walk")

    first, second = read_content(tmp_path, "a.csv", content)

    assert [(track.label, track.activity) for track in (first, second)] == [("a", "bike"), ("b", "walk")]
    np.testing.assert_array_equal(second.points[:, 1], -POINTS[:, 1])


@pytest.mark.parametrize("content", ["type,lat,lon\nT,50,10", "mode,lat,lon\n3,50,10"])
def test_read_tracks_ignores_logger_codes_as_activity(tmp_path, content):
    assert read_content(tmp_path, "a.csv", content)[0].activity == ""


def test_read_tracks_uses_most_common_activity_of_rows(tmp_path):
    [track] = read_content(tmp_path, "a.csv", "activity,lat,lon\nstill,50,10\n,50,10\nwalk,50,10\nwalk,50,10")

    assert track.activity == "walk"


def test_read_tracks_merges_rare_spelling_of_label(tmp_path):
    content = build_csv("ride,lat,lon", lambda x, y, t: f"{'Commute.' if t == POINTS[4, 2] else 'commute'},{y},{x}")

    assert [len(track.points) for track in read_content(tmp_path, "a.csv", content)] == [len(POINTS)]


def test_read_tracks_splits_concatenated_traces_without_labels(tmp_path):
    content = build_csv(
        "lat,lon,time", lambda x, y, t: f"{y},{x},{t}", np.vstack([POINTS, np.add(POINTS, [0.1, 0, 0])])
    )

    assert [len(track.points) for track in read_content(tmp_path, "a.csv", content)] == [len(POINTS)] * 2


def test_read_tracks_keeps_row_with_implausible_time_in_position(tmp_path):
    content = build_csv("lat,lon,time", lambda x, y, t: f"{y},{x},{format_time(0 if t == POINTS[6, 2] else t)}")

    [track] = read_content(tmp_path, "a.csv", content)

    np.testing.assert_array_equal(track.points[:, :2], POINTS[:, :2])


def test_read_tracks_uses_named_columns(tmp_path):
    [track] = read_content(tmp_path, "a.csv", "north,east\n50,10", latitude_column="north", longitude_column="east")

    assert track.points[0, :2].tolist() == [10, 50]


def test_read_tracks_returns_one_track_per_fit_session(tmp_path):
    ride, run = read_content(tmp_path, "duathlon.fit", build_fit(POINTS, [(0, 2, 58), (5, 1, 0)]))

    assert (ride.activity, len(ride.points)) == ("cycling virtual_activity", 5)
    assert (run.activity, len(run.points)) == ("running generic", len(POINTS) - 5)


@pytest.mark.parametrize(
    ("content", "point_count"),
    [
        (FIT[:4] + bytes(4) + FIT[8:-2], len(POINTS)),
        (FIT[:-2], len(POINTS)),
        (FIT + b"trailing bytes", len(POINTS)),
        (FIT[:-30], len(POINTS) - 1),
    ],
    ids=["size 0", "no checksum", "trailing bytes", "cut in a record"],
)
def test_read_tracks_keeps_fixes_of_incomplete_fit_file(tmp_path, content, point_count):
    [track] = read_content(tmp_path, "a.fit", content)

    np.testing.assert_allclose(track.points, POINTS[:point_count], rtol=0, atol=1e-7)
    assert track.is_truncated


def test_read_tracks_marks_gpx_route_as_planned(tmp_path):
    [route] = read_content(tmp_path, "a.gpx", '<gpx><rte><rtept lat="50" lon="10"/></rte></gpx>')

    assert route.activity == "planned"


def test_read_tracks_records_gpx_segments_as_restarts(tmp_path):
    segment = f"<trkseg>{'<trkpt lat="50" lon="10"/>' * 2}</trkseg>"

    [track] = read_content(tmp_path, "a.gpx", f"<gpx><trk>{segment}<trkseg/>{segment}</trk></gpx>")

    assert set(track.restart_indices) == {2, 4}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gpx", "", "is empty"),
        ("a.gpx", build_gpx(POINTS)[:300], "not well-formed"),
        ("a.gpx", "<a>" * 200, "nested more than"),
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', "declares XML entities"),
        ("a.fit", FIT[:30], "damaged FIT"),
        ("a.gpx.gz", gzip.compress(build_gpx(POINTS).encode())[:50], "cannot read"),
        ("a.geojson", '{"type": "LineString", "coordinates": [3]}', "not valid GeoJSON"),
        ("a.zip", "PK nonsense", "damaged zip"),
        ("a.csv", "north,east\n50,10", r"no latitude column \(found: north, east\). Name it with --lat"),
        ("a.csv", "lat,lon,time\n50,10,soon", '"soon" is no date'),
        ("a.csv", "lat,lon,time\n50,10,01/02/2024 10:00", "--day-first"),
    ],
    ids=range(11),
)
def test_read_tracks_names_invalid_file_and_cause(tmp_path, name, content, message):
    with pytest.raises(OsmqError, match=message) as error:
        read_content(tmp_path, name, content)
    assert name in str(error.value)


@pytest.mark.parametrize("name", ["a.gpx", "a.tcx", "a.fit", "a.csv", "line.geojson", "points.geojson"])
@given(fraction=st.floats(0, 1), noise=st.binary(max_size=6))
def test_read_tracks_raises_only_osmq_error_for_damaged_file(tmp_path_factory, name, fraction, noise):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    offset = int(fraction * len(data))
    try:
        tracks = read_content(tmp_path_factory.getbasetemp(), name, data[:offset] + noise + data[offset + 3 :])
    except OsmqError as error:
        assert name in str(error)
    else:
        assert all(track.points.shape[1] == 3 for track in tracks)
