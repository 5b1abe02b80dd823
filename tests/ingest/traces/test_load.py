import gzip

import numpy as np
import pytest

from osmq.errors import OsmqError
from osmq.ingest.traces import load_files, remove_traces
from tests.trace_files import build_fit, build_gpx, build_straight_points

POINTS = build_straight_points(2000)


def build_ride(day=0, activity=""):
    return build_gpx(np.add(POINTS, [0, 0, 86_400 * day]), activity)


@pytest.fixture(scope="module")
def shared_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture
def db(shared_db):
    remove_traces(shared_db, None)
    return shared_db


@pytest.fixture
def trace_directory(tmp_path):
    (tmp_path / "a.gpx").write_text(build_ride())
    (tmp_path / "next day.gpx").write_text(build_ride(1))
    return tmp_path


def test_load_files_counts_each_trace_once_and_names_invalid_files(db, trace_directory, capfd):
    (trace_directory / "copy.gpx.gz").write_bytes(gzip.compress(build_ride().encode()))
    (trace_directory / "zwift.gpx").write_text(build_ride(2, "VirtualRide"))
    (trace_directory / "broken.gpx").write_text(build_ride()[:500])
    (trace_directory / "projected.csv").write_text("x,y\n400000,5500000\n400100,5500000")

    assert load_files(db, [trace_directory]) == [
        "Loaded 2 new traces (2 by bike) in 4 slices.",
        "Skipped 1 trace loaded before.",
        "Set aside: 1 virtual.",
        "Skipped 2 files that could not be read.",
    ]
    log = capfd.readouterr().err
    assert "broken.gpx is not well-formed" in log
    assert "projected.csv has no positions in degrees" in log


def test_load_files_reports_everything_that_it_could_not_use(db, tmp_path):
    (tmp_path / "kayak.gpx").write_text(build_ride(1, "Melonta"))
    (tmp_path / "unfinished.fit").write_bytes(build_fit(POINTS)[:-2])
    (tmp_path / "monitoring.fit").write_bytes(build_fit(POINTS, file_type=32))
    (tmp_path / "undated.csv").write_text("lat,lon,when\n50,10,a\n50,10.001,b\n,,c\n50,10,d,e")

    assert load_files(db, [tmp_path]) == [
        "Loaded 2 new traces (2 by bike) in 3 slices.",
        "Set aside: 1 of another sport.",
        'Not known as cycling, walking or driving: "Melonta". To load such a file, give its --mode.',
        "Found no date for 1 trace, which usage by period leaves out. --time names a table's column of times.",
        "Left out 1 point without a valid position.",
        "Loaded the readable fixes of 1 incomplete file: unfinished.fit.",
        "Left out 1 row with more cells than the header.",
        "Skipped 1 file without a track: monitoring.fit.",
    ]


def test_load_files_is_idempotent(db, trace_directory):
    load_files(db, [trace_directory])
    expected_rows = db.fetch_rows("osmq.revisions"), db.fetch_rows("osmq.trace_slices")

    assert load_files(db, [trace_directory])[0] == "Loaded 0 new traces."
    assert (db.fetch_rows("osmq.revisions"), db.fetch_rows("osmq.trace_slices")) == expected_rows


@pytest.mark.parametrize(("file_count", "message"), [(1, "0.gpx is empty"), (2, "none of the 2 files")])
def test_load_files_fails_if_no_file_is_readable(db, tmp_path, file_count, message):
    for index in range(file_count):
        (tmp_path / f"{index}.gpx").touch()

    with pytest.raises(OsmqError, match=message):
        load_files(db, [tmp_path])


def test_ingest_traces_reclassifies_with_mode(db, cli, trace_directory):
    load_files(db, [trace_directory])

    cli(db, "ingest", "traces", trace_directory / "a.gpx", "--mode", "car")

    assert db.fetch_row("osmq.traces", trace="a")["mode"] == "car"


def test_ingest_traces_applies_and_names_encoding(db, cli, tmp_path):
    (tmp_path / "a.csv").write_text("ride,lat,lon\nIğdır,50,10\nIğdır,50,10.001\nIğdır,50,10.002", encoding="cp1254")

    result = cli(db, "ingest", "traces", tmp_path / "a.csv", "--encoding", "cp1254")

    assert "Read a.csv as cp1254." in result.out
    assert db.fetch_row("osmq.traces")["track"] == "Iğdır"


@pytest.mark.parametrize("encoding", ["klingon", "zlib"])
def test_ingest_traces_rejects_unknown_encoding(db, cli, tmp_path, encoding):
    assert f"{encoding} is not a text encoding" in cli(db, "ingest", "traces", tmp_path, "--encoding", encoding).err


def test_remove_traces_deletes_by_name(db, trace_directory):
    load_files(db, [trace_directory])

    assert remove_traces(db, ["a"]) == 1
    assert {row["trace"] for row in db.fetch_rows("osmq.trace_slices")} == {"next day"}


def test_remove_traces_command_deletes_by_directory(db, cli, trace_directory):
    load_files(db, [trace_directory])

    assert cli(db, "traces", "remove", trace_directory).out == "Removed 2 traces.\n"


def test_remove_traces_deletes_nothing_if_one_name_is_unknown(db, trace_directory):
    load_files(db, [trace_directory])

    with pytest.raises(OsmqError, match="there is no trace absent"):
        remove_traces(db, ["a", "absent"])
    assert len(db.fetch_rows("osmq.traces")) == 2
