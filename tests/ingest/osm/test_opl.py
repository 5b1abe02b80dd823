import json

import osmium
from hypothesis import given
from hypothesis import strategies as st
from osmium.osm import mutable

from osmq.ingest.osm import opl

special_strings = st.sampled_from(
    ["\\", '"', "%", "%20%", "\\u<20>", ",", "=", "@", " ", "\n", "\x7f", "😀", "한", "ö"]
)
# libosmium drops a digit when it escapes the private-use plane 16.
characters = st.characters(codec="utf-8", min_codepoint=1, max_codepoint=0xFFFFF)
texts = st.lists(special_strings | characters, max_size=6).map("".join)
ids = st.integers(-(2**53), 2**53)


@given(
    tags=st.dictionaries(texts, texts, max_size=3),
    position=st.tuples(st.integers(-1_800_000_000, 1_800_000_000), st.integers(-900_000_000, 900_000_000)),
    node_ids=st.lists(ids, max_size=4),
    members=st.lists(st.tuples(st.sampled_from("nwr"), ids, texts), max_size=3),
)
def test_parse_lines_round_trips_libosmium_output(tmp_path_factory, tags, position, node_ids, members):
    path = tmp_path_factory.getbasetemp() / "objects.opl"
    file = osmium.io.File(str(path), "opl,add_metadata=version+timestamp+uid")
    with osmium.SimpleWriter(file, overwrite=True) as writer:
        writer.add_node(mutable.Node(id=-1, location=(position[0] / 1e7, position[1] / 1e7), tags=tags))
        writer.add_way(mutable.Way(id=2, nodes=node_ids, version=3, uid=4, timestamp="2020-01-02T03:04:05Z"))
        writer.add_relation(mutable.Relation(id=5, members=members))
    nodes, ways, relations = (batch.objects for batch in opl.parse_lines(path.read_bytes()))

    [node], [way] = nodes.to_pylist(), ways.to_pylist()
    assert json.loads(opl.convert_tags_to_json(nodes["tags"])[0].as_py()) == tags
    assert (node["id"], node["lon_e7"], node["lat_e7"]) == (-1, *position)
    assert (node["version"], node["uid"], node["edited_at"]) == (None, None, None)
    assert (way["node_ids"] or [], way["version"], way["uid"], way["edited_at"].second) == (node_ids, 3, 4, 5)
    parsed = opl.parse_members(relations).to_pylist()
    assert [(row["member_type"][0], row["member_id"], row["role"]) for row in parsed] == members
    assert [row["seq"] for row in parsed] == list(range(len(members)))
