import pytest

from osmq.exports.links import build_editor_links
from tests.publishing_fixtures import build_edit

FINDING = {
    "url": "https://www.openstreetmap.org/way/10", "osm_type": "way", "osm_id": 10, "members": ["way/10", "report/7"],
    "status": "open", "name": "High Street", "kind": "road_class",
    "lon": 10.0, "lat": 50.0, "bbox": [10.0, 50.0, 10.005, 50.0], "evidence": {}, "edits": [],
}  # fmt: skip


def test_build_editor_links_selects_members_and_edited_objects():
    links = build_editor_links(FINDING | {"edits": [build_edit(12, "oneway", None, "yes")]})

    comment = "High%20Street%3A%20set%20oneway%3Dyes%20%23osmq"
    assert links["id"] == f"https://www.openstreetmap.org/id#id=w10,w12&map=19/50.000000/10.000000&comment={comment}"
    assert links["josm_comment"].endswith(f"bottom=49.999500&changeset_comment={comment}")
    assert links["josm"] == (
        "http://127.0.0.1:8111/load_and_zoom?left=9.999500&right=10.005500&top=50.000500&bottom=49.999500"
        "&select=way10,way12"
    )


def test_build_editor_links_loads_only_objects_of_large_finding():
    links = build_editor_links(FINDING | {"bbox": [10.0, 50.0, 10.1, 50.0]})

    assert links["josm"] == "http://127.0.0.1:8111/load_object?objects=w10"
    assert links["id"].startswith("https://www.openstreetmap.org/edit?editor=id&way=10#map=19/50.000000/10.000000&")


def test_build_editor_links_offers_edits_to_josm():
    edits = [build_edit(10, "amenty", "cafe", None), build_edit(10, "name", None, "A & B")]

    assert build_editor_links(FINDING | {"edits": edits})["josm_tags"] == (
        "http://127.0.0.1:8111/load_object?objects=w10&addtags=amenty%3D%7Cname%3DA%20%26%20B"
    )


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [build_edit(10, "turn:lanes", None, "left|right")],
        [build_edit(10, "oneway", None, "yes"), build_edit(12, "oneway", None, "-1")],
    ],
)
def test_build_editor_links_offers_no_edits_that_josm_cannot_express(edits):
    assert "josm_tags" not in build_editor_links(FINDING | {"edits": edits})


def test_build_editor_links_has_no_editor_for_finding_not_for_mappers():
    assert list(build_editor_links(FINDING | {"evidence": {"for_mappers": False}})) == ["osm"]
