import json
import math
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from osmq.errors import OsmqError
from osmq.ingest import reports
from osmq.ingest.reports.cleaning import build_rows
from tests.reports import parse_content

TEXT = "Water is over the bridge"
TIME = "2015-05-14 13:30:00"
POINT = {"lat": -27.5, "lon": 153.0}
POST = {"id": 7, "title": "Flood", "content": TEXT, "post_date": "2015-05-14T13:30:00+00:00"}
INCIDENT = {
    "incidentid": "7",
    "incidenttitle": "Flood",
    "incidentdescription": TEXT,
    "incidentdate": TIME,
    "locationlatitude": "-27.5",
    "locationlongitude": "153.0",
}
FEATURE = {
    "type": "Feature",
    "id": 7,
    "properties": {"message": TEXT, "date": TIME},
    "geometry": {"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [153, -27.5]}]},
}
V5_TASK = {"fields": [{"value": None}, {"label": "At", "value": {"value": POINT}}]}
LAYOUTS = {
    "v2.csv": "#,INCIDENT TITLE,INCIDENT DATE,DESCRIPTION,,LATITUDE,LONGITUDE,VERIFIED\r"
    f"7,Flood,42138.5625,{TEXT},,-27.5,153,YES\r",
    "v3.csv": "Post ID,Survey,Created (UTC),Post Date (UTC),Description,Description,A.lat,A.lon,B.lat,B.lon\n"
    f",,,,,,,,,\n7,Floods,2020-01-01 00:00:00,{TIME},,{TEXT},,,-27.5,153\n",
    "renamed-v3.csv": "Post ID,Survey,Post Date (UTC),Description,What did you see today?,Spot.lat,Spot.lon\n"
    f"7,Floods,{TIME},,{TEXT},-27.5,153\n",
    "sheet.csv": f"Flood log\n\nID;Date;Time;Message;GPS\n7.0;14.05.2015;13:30;{TEXT};-27.5, 153.0\n",
    "kobo.csv": "start;What happened?;Where;_Where_latitude;_Where_longitude;_id;_submission_time\n"
    f"2015-05-01T00:00:00+03:00;{TEXT};-27.5 153.0 1660.0 4.8;-27.5;153;7;2015-05-14T13:30:00\n",
    "odk.csv": f"SubmissionDate,description,gps-Latitude,gps-Longitude,meta-instanceID\n{TIME}Z,{TEXT},-27.5,153,7\n",
    "geopoint.csv": f"id,today,text,Record your location\n7,{TIME},{TEXT},-27.5 153.0 0 5\n",
    "kobo.json": json.dumps(
        {"results": [{"_id": 7, "text": TEXT, "_submission_time": TIME, "_geolocation": [-27.5, 153.0]}]}
    ),
    "v2.json": json.dumps({"payload": {"incidents": [{"incident": INCIDENT, "categories": []}]}}),
    "v3.json": json.dumps({"results": [{**POST, "values": {"a": ["x"], "b": [POINT]}}]}),
    "v5.json": json.dumps({"results": [{**POST, "post_content": [V5_TASK]}]}),
    "points.geojson": json.dumps({"type": "FeatureCollection", "features": [FEATURE]}),
}
AMBIGUOUS_TABLE = "k,one,two,at,ok\n5,a b c d e f,g h i j k l,01/02/2020 05:45,sure\n6,m n o p q r,s t u v w x,,nope\n"
V2_TABLE = "#,INCIDENT TITLE,APPROVED,VERIFIED\n1,a,YES,YES\n2,b,NO,NO\n"


def read_columns(content, **options):
    return build_rows(parse_content(content, **options).cells)[0]


@pytest.mark.parametrize("name", LAYOUTS)
def test_can_read_report_layout(name, tmp_path):
    (tmp_path / name).write_text(LAYOUTS[name])
    assert reports.can_read(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_can_read_other_encoding(encoding, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,Мост закрыт\n", encoding)
    assert reports.can_read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ride.csv", "lat,lon,time,description\n" + "1,2,3,\n" * 20 + "1,2,3,lunch\n"),
        ("labels.csv", "id,label\n1,credible\n"),
        ("ride.geojson", '{"properties": {"description": "A ride"}, "geometry": {"type": "LineString"}}'),
        ("broken.xlsx", "PK\3\4"),
    ],
)
def test_can_read_rejects_other_input(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert not reports.can_read(tmp_path / name)


@pytest.mark.parametrize("name", LAYOUTS)
def test_parse_reports_layout(name):
    columns = read_columns(LAYOUTS[name])
    values = [columns[key] for key in ("file_id", "description", "location", "reported_s", "latitude", "longitude")]
    assert values == [["7"], [TEXT], [""], [datetime(2015, 5, 14, 13, 30, tzinfo=UTC).timestamp()], [-27.5], [153]]


def test_parse_reports_kobo_time_is_utc():
    columns = read_columns(LAYOUTS["kobo.csv"], zone=ZoneInfo("Africa/Nairobi"))
    assert columns["reported_s"] == [datetime(2015, 5, 14, 13, 30, tzinfo=UTC).timestamp()]


@pytest.mark.parametrize(
    "content",
    [
        "text,latitude,longitude,Site.lat,Site.lon\na,1,2,,\nb,,,3,4\n",
        "text,A.lat,A.lon,B.lat,B.lon\na,1,2,,\nb,9,,3,4\n",
        "text,lat,lon,y,x\na,1,2,5,6\nb,0,0,3,4\n",
        "text,lat,lon,location,wkt\na,1,2,,\nb,,,Esk,POINT(4.0 3.0)\n",
        "text,lat,ns,lon\na,1,N,2\nb,3,N,4\n",
        '[{"text": "a", "latitude": 1, "longitude": 2}, {"text": "b", "lat": 3, "lng": 4}]',
    ],
)
def test_parse_points_columns_differ_between_rows(content):
    columns = read_columns(content)
    assert (columns["latitude"], columns["longitude"]) == ([1, 3], [2, 4])


def test_parse_points_does_not_mix_pairs():
    assert math.isnan(read_columns("text,A.lat,A.lon,B.lat,B.lon\na,1,,,4\n")["latitude"][0])


def test_parse_points_missing_longitude_column():
    with pytest.raises(OsmqError, match=r"no longitude column.*--lon"):
        parse_content("text,lat,east\na,1,2\n")


def test_parse_reports_notes_missing_date_and_position():
    notes = parse_content("id,text\n1,a\n").notes
    assert [note.partition(":")[0] for note in notes] == ["Found no date", "Found no position"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (V2_TABLE, [True, False]),
        (
            "Post ID,Survey,Post Status,Description\n1,s,published,a\n2,s,draft,b\n3,s,archived,c\n4,s,,d\n",
            [True, False, False, False],
        ),
        ("id,text,status\n1,a,open\n2,b,Draft\n", [None, False]),
        ("id,text\n1,a\n", [None]),
        (json.dumps([{"incident": INCIDENT | {"incidentactive": value}} for value in "10"]), [True, False]),
        (json.dumps([POST | {"status": value} for value in ("published", "archived")]), [True, False]),
        (json.dumps([POST | {"status": "published", "published_to": ["admin"]}]), [False]),
        (json.dumps([POST | {"post_content": [V5_TASK | {"task_is_internal_only": True}]}]), [False]),
    ],
)
def test_parse_reports_publication_status(content, expected):
    assert read_columns(content)["is_published"] == expected


def test_parse_reports_ignores_follow_up_column():
    content = (
        "Post ID,Survey,Post Status,Title,Description,Details\n"
        f"1,s,published,Flood,{TEXT},\n2,s,published,Fire,,She is hiding at her sister's flat\n"
    )
    assert "hiding" not in str(read_columns(content))


@pytest.mark.parametrize(("options", "expected"), [({}, False), ({"text": "What did you see today?"}, None)])
def test_parse_reports_custom_text_field_is_private_unless_named(options, expected):
    assert read_columns(LAYOUTS["renamed-v3.csv"], **options)["is_published"] == [expected]


@pytest.mark.parametrize(
    "item",
    [
        POST
        | {
            "post_content": [{"fields": [{"label": "Address", "response_private": True, "value": {"value": "secret"}}]}]
        },
        {
            "incident": INCIDENT,
            "customfields": [{"field_name": "Tags", "field_ispublic_visible": 2, "field_response": "secret"}],
        },
    ],
)
def test_parse_reports_ignores_private_api_field(item):
    assert "secret" not in str(read_columns(json.dumps([item])))


@pytest.mark.parametrize(("options", "expected"), [({}, [True, None]), ({"credible": "YES"}, [True, False])])
def test_parse_reports_v2_unverified_is_unlabeled(options, expected):
    assert read_columns(V2_TABLE, label="VERIFIED", **options)["file_verdict"] == expected


@pytest.mark.parametrize(
    ("content", "is_suggested"),
    [(V2_TABLE, False), ("text,verified\na,yes\nb,no\n", False), ("text,verified\na,yes\nb,no\nc,\n", True)],
)
def test_parse_reports_suggests_label_column(content, is_suggested):
    assert ("--label" in str(parse_content(content).notes)) == is_suggested


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"no text column \(found: k, one, two, at, ok\). Name it with --text"),
        ({"text": "two", "date": "at"}, "--day-first"),
        ({"text": "two", "label": "ok"}, '"nope", "sure"'),
        ({"text": "two", "label": "ok", "credible": "yes"}, 'no label in reports.csv is "yes"'),
    ],
)
def test_parse_reports_ambiguous_table(options, message):
    with pytest.raises(OsmqError, match=message):
        parse_content(AMBIGUOUS_TABLE, **options)


def test_parse_reports_named_columns():
    options = {"id": "K", "text": "two", "date": "at", "label": "ok", "credible": "Sure"}
    columns = read_columns(AMBIGUOUS_TABLE, **options, day_first=True, zone=ZoneInfo("Asia/Kathmandu"))
    expected_time = datetime(2020, 2, 1, tzinfo=UTC).timestamp()
    assert (columns["file_id"], columns["file_verdict"], columns["reported_s"][0]) == (
        ["5", "6"],
        [True, False],
        expected_time,
    )


def test_build_rows_omits_reporter_columns():
    columns = read_columns(
        "id,text,First Name,Phone Number,Times contact tried\n1,Sita needs tents,Sita,9841000000,\n2,Hi,,,2\n"
    )
    assert (columns["description"], columns["gave_contact"]) == (["[NAME] needs tents", "Hi"], [True, False])
    assert "9841" not in str(columns)
