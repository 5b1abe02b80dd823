import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.exports.maproulette import write_challenge
from osmq.exports.maproulette_import import import_verdicts
from osmq.findings import FindingFilter
from tests.publishing_fixtures import build_edit

# MapRoulette appends the name of each exportable property to the header, but no value to the rows.
CSV_HEADER = (
    "TaskID,TaskLink,ChallengeID,ChallengeLink,TaskName,GeometryType,TaskStatus,TaskPriority,MappedOn,CompletionTime,"
    "Mapper,ReviewStatus,Reviewer,ReviewedAt,ReviewTimeSeconds,AdditionalReviewers,Comments,BundleId,IsBundlePrimary,"
    "Tags,osmq_findings\n"
)


@pytest.fixture
def export_tasks(sample, tmp_path):
    """Return a function that writes a challenge, and returns its tasks by OSM object."""

    def write_and_read_tasks(tag_fixes=False):
        path = tmp_path / "tasks.maproulette"
        write_challenge(sample.db, FindingFilter(statuses=None), path, tag_fixes)
        lines = path.read_bytes().splitlines(keepends=True)
        assert all(line.startswith(b"\x1e") for line in lines)
        return {get_properties(task)["@id"]: task for task in (json.loads(line[1:]) for line in lines)}

    return write_and_read_tasks


def get_name(task):
    return task["features"][0]["id"]


def get_properties(task):
    return task["features"][0]["properties"]


def get_operations(task):
    return task["cooperativeWork"]["operations"][0]["data"]["operations"]


def write_csv_export(path, statuses_by_name):
    rows = (f"1,link,7,link,{name},LineString,{status},High,,,someone{',' * 9}" for name, status in statuses_by_name)
    path.write_text(CSV_HEADER + "\n".join(rows))
    return path


def write_geojson_export(path, statuses_by_name, **properties):
    features = [
        {"type": "Feature", "properties": {"mr_taskName": name, "mr_taskStatus": status, **properties}}
        for name, status in statuses_by_name
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8-sig")
    return path


def test_write_challenge_has_one_task_per_object_by_priority(export_tasks):
    tasks = export_tasks()

    assert list(tasks) == ["way/10", "way/20", "way/21"]
    assert not any("cooperativeWork" in task for task in tasks.values())
    assert get_properties(tasks["way/10"])["edits"] == "Change highway from residential to primary."


def test_write_challenge_escapes_markup(export_tasks):
    assert not set("<[{") & set(get_properties(export_tasks()["way/20"])["reason"])


def test_write_challenge_name_is_stable_and_no_osm_id(sample, export_tasks):
    name = get_name(export_tasks()["way/20"])
    sample.update_finding(20, "confidence", 0.2)

    assert get_name(export_tasks()["way/20"]) == name
    # MapRoulette's editor links skip a feature id of any other form, and then read the property "@id".
    assert not re.fullmatch(r"(node|way|relation|n|r|w)?/?\d+", name)


@pytest.mark.parametrize(("column", "value"), [("kind", "road_unknown_class"), ("suggested_value", "footway")])
def test_write_challenge_renames_task_for_new_finding_or_proposal(sample, export_tasks, column, value):
    name = get_name(export_tasks()["way/20"])
    sample.update_finding(20, column, value)

    assert get_name(export_tasks()["way/20"]) != name


def test_write_challenge_with_tag_fixes_has_one_task_per_edited_object(export_tasks):
    tasks = export_tasks(tag_fixes=True)

    assert list(tasks) == ["way/10", "way/12", "way/20"]
    data = {"id": "way/12", "operations": [{"operation": "setTags", "data": {"highway": "primary"}}]}
    assert tasks["way/12"]["cooperativeWork"] == {
        "meta": {"version": 2, "type": 1},
        "operations": [{"operationType": "modifyElement", "data": data}],
    }


def test_write_challenge_with_tag_fixes_sets_and_removes_keys(sample, export_tasks):
    edits = [build_edit(21, "amenty", "cafe", None), build_edit(21, "amenity", None, "cafe")]
    sample.update_finding(21, "edits", [*edits, build_edit(12, "oneway", "yes", None)])

    tasks = export_tasks(tag_fixes=True)

    assert get_operations(tasks["way/21"]) == [
        {"operation": "setTags", "data": {"amenity": "cafe"}},
        {"operation": "unsetTags", "data": ["amenty"]},
    ]
    assert get_operations(tasks["way/12"])[1] == {"operation": "unsetTags", "data": ["oneway"]}


def test_write_challenge_with_tag_fixes_drops_conflicting_finding_of_lower_priority(sample, export_tasks):
    sample.add_finding([20], "road_unknown_class", 0.1, suggested_value="footway")
    sample.publish_findings()

    task = export_tasks(tag_fixes=True)["way/20"]

    assert get_operations(task) == [{"operation": "setTags", "data": {"highway": "track"}}]
    assert get_properties(task)["kind"] == "road_class"


@pytest.mark.parametrize("write_export", [write_csv_export, write_geojson_export])
def test_import_verdicts_stores_reviews(sample, export_tasks, cli, tmp_path, write_export):
    names = {element: get_name(task) for element, task in (export_tasks() | export_tasks(tag_fixes=True)).items()}
    statuses = {"way/10": "Not_An_Issue", "way/12": "Fixed", "way/20": "Not_An_Issue", "way/21": "Skipped"}
    rows = [(names[element], status) for element, status in statuses.items()]
    path = write_export(tmp_path / "export", [*rows, ("way/1 f1-abcdef", "Fixed"), ("way/2", "Fixed")])

    result = cli(sample.db, "ingest", "maproulette", path)

    assert result.out == "Confirmed 1 finding and dismissed 1.\n"
    assert "1 task without a verdict, 1 task not from osmq, 1 finding not in this database" in result.err
    assert sample.fetch_statuses() == {10: "confirmed", 20: "dismissed", 21: "open", 30: "open"}


def test_import_verdicts_does_not_undo_later_review(sample, export_tasks, tmp_path):
    path = write_csv_export(tmp_path / "export.csv", [(get_name(export_tasks()["way/20"]), "Not_An_Issue")])
    import_verdicts(sample.db, path)
    sample.add_review(20, "open")

    assert import_verdicts(sample.db, path) == {"repeated": 1}
    assert sample.fetch_statuses()[20] == "open"


def test_import_verdicts_keeps_note_and_corrected_value(sample, export_tasks, tmp_path):
    sample.db.call_function("osmq.review_with_value", [sample.ids[20]], "footway", "Surveyed")
    path = write_csv_export(tmp_path / "export.csv", [(get_name(export_tasks()["way/20"]), "Fixed")])

    assert import_verdicts(sample.db, path) == {"confirmed": 1}
    assert (sample.fetch_finding(20)["corrected_value"], sample.fetch_finding(20)["note"]) == ("footway", "Surveyed")


def test_import_verdicts_skips_verdict_on_earlier_proposal(sample, export_tasks, tmp_path):
    path = write_csv_export(tmp_path / "export.csv", [(get_name(export_tasks()["way/20"]), "Not_An_Issue")])
    sample.update_finding(20, "suggested_value", "footway")

    assert import_verdicts(sample.db, path) == {"outdated": 1}
    assert sample.fetch_statuses()[20] == "open"


@pytest.mark.parametrize(("year", "expected_outcome"), [(2020, "outdated"), (2999, "confirmed")])
def test_import_verdicts_checks_date_of_task_named_after_object(sample, tmp_path, year, expected_outcome):
    properties = {"osmq_findings": f"f{sample.ids[20]}", "mr_mappedOn": f"{year}-05-01T10:00:00+02:00"}
    path = write_geojson_export(tmp_path / "export.geojson", [("way/20", "Fixed")], **properties)

    assert import_verdicts(sample.db, path) == {expected_outcome: 1}


def test_import_verdicts_refuses_file_that_names_no_finding(sample, cli, tmp_path):
    result = cli(sample.db, "ingest", "maproulette", write_csv_export(tmp_path / "export.csv", [("way/20", "Fixed")]))

    assert result.status == 1
    assert "export it as GeoJSON" in result.err


def test_import_verdicts_reads_or_refuses_corrupted_file(session_sample, tmp_path):
    content = b'{"features": [{"properties": {"osmq_findings": "f1", "mr_taskStatus": "Fixed"}}]}'
    path = tmp_path / "corrupted"

    @given(st.integers(0, len(content)), st.integers(0, 9), st.binary(max_size=4))
    def check_corruption(offset, deleted_count, inserted_bytes):
        path.write_bytes(content[:offset] + inserted_bytes + content[offset + deleted_count :])
        try:
            assert not import_verdicts(session_sample.db, path)["confirmed"]
        except OsmqError as error:
            assert "corrupted" in str(error)

    check_corruption()
