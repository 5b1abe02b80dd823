import gzip
import shutil
from pathlib import Path

import pytest

from osmq.errors import OsmqError
from osmq.ingest.tabular import decoding
from osmq.ingest.traces.formats import can_read, read_tracks
from osmq.ingest.traces.sources import MAX_ZIP_DEPTH, Source, find_sources
from tests.trace_files import build_fit, build_gpx, build_straight_points, build_zip

POINTS = build_straight_points(60)
GPX = build_gpx(POINTS)


@pytest.fixture(params=["zipped", "unpacked"])
def write_export(request, tmp_path):
    def write_members(members):
        (tmp_path / "export.zip").write_bytes(build_zip(members))
        if request.param == "zipped":
            return tmp_path / "export.zip"
        shutil.unpack_archive(tmp_path / "export.zip", tmp_path / "export")
        return tmp_path / "export"

    return write_members


def read_activities(path):
    return {source.stem: read_tracks(source)[0].activity for source in find_sources([path])}


@pytest.mark.parametrize(
    "header",
    [
        "Activity ID,Activity Date,Activity Name,Activity Type,Filename",
        "Aktivitäts-ID,Datum,Name,Aktivitätsart,Dateiname",
    ],
)
def test_find_sources_takes_activity_types_from_strava_index(write_export, header):
    path = write_export(
        {
            "activities.csv": f"{header}\n1,,A,Virtual Ride,activities/1.gpx.gz\n",
            "activities/1.gpx.gz": gzip.compress(GPX.encode()),
            "routes/2.gpx": GPX,
            "followers.csv": "Follower Athlete ID\n7",
            "__MACOSX/activities/._1.gpx": "junk",
        }
    )

    assert read_activities(path) == {"1": "Virtual Ride", "2": "planned"}
    assert can_read(path)


def test_find_sources_rejects_unreadable_strava_index(write_export):
    index = "ID,Tarih,Ad,Tür,Dosya\n1,,Sabah,Köprü yıkıldı sağ şerit,activities/1.gpx\n".encode("cp1254")
    path = write_export({"activities.csv": index, "activities/1.gpx": GPX})

    with pytest.raises(OsmqError, match="--encoding"):
        read_activities(path)


def test_find_sources_opens_nested_zips_of_garmin_export(write_export):
    path = write_export(
        {
            "DI_CONNECT/DI-Connect-Uploaded-Files/UploadedFiles_0-_Part1.zip": build_zip({"1.fit": build_fit(POINTS)}),
            "DI_CONNECT/DI-Connect-Uploaded-Files/UploadedFiles_0-_Part2.zip": build_zip({"2.gpx": GPX}),
            "DI_CONNECT/DI-Connect-Wellness/sleep.json": "[]",
            "customer_data/customer.json": "{}",
        }
    )

    assert read_activities(path) == {"1": "cycling generic", "2": ""}
    assert can_read(path)


def test_find_sources_limits_zip_depth(tmp_path):
    archive = build_zip({"deep.gpx": GPX})
    for level in range(MAX_ZIP_DEPTH):
        archive = build_zip({f"{level}.gpx": GPX, "inner.zip": archive})
    (tmp_path / "outer.zip").write_bytes(archive)

    *readable_sources, too_deep = find_sources([tmp_path / "outer.zip"])

    assert [len(read_tracks(source)) for source in readable_sources] == [1] * MAX_ZIP_DEPTH
    with pytest.raises(OsmqError, match="nested more than 3 zips deep"):
        read_tracks(too_deep)


def test_read_bytes_rejects_member_above_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_BYTES", 2**20)
    (tmp_path / "a.zip").write_bytes(build_zip({"a.gpx": " " * 2**21}))

    with pytest.raises(OsmqError, match="more than 1 MB"):
        next(find_sources([tmp_path / "a.zip"])).read_bytes()


def test_stem_removes_only_known_suffixes():
    assert [Source(Path(name)).stem for name in ("a.GPX.gz", "ride 1.5.fit", "a.b")] == ["a", "ride 1.5", "a.b"]
