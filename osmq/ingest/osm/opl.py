"""Parses OPL column by column. OPL escapes every separator inside a string, so splitting is sufficient."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

NODE = "node"
WAY = "way"
RELATION = "relation"
OSM_TYPES = NODE, WAY, RELATION

_COMMON_FIELDS = "id", "version", "visible", "changeset_id", "edited_at", "uid", "tags"
_FIELDS_BY_TYPE = {NODE: ("x", "y"), WAY: ("node_ids",), RELATION: ("members",)}
_TYPE_BY_LETTER = {ord(osm_type[0]): osm_type for osm_type in OSM_TYPES}
_TYPE_CHANGE_PATTERNS = {osm_type: re.compile(b"\n[^%s]" % osm_type[0].encode()) for osm_type in OSM_TYPES}
_ESCAPE = re.compile("%([0-9a-f]+)%")


class Batch(NamedTuple):
    """Object versions of one OSM type. Tags and members are OPL text, and coordinates are in 1e-7 degrees."""

    osm_type: str
    objects: pa.Table
    is_from_way_locations: bool = False

    @property
    def ids(self) -> np.ndarray:
        return self.objects["id"].to_numpy()

    def filter_rows(self, mask: np.ndarray | pa.Array) -> Batch:
        return Batch(self.osm_type, self.objects.filter(mask))


def parse_lines(lines: bytes, has_changesets: bool = False) -> Iterator[Batch]:
    """Yield one batch per OSM type, in order of first occurrence, and one with the nodes of any way locations."""
    runs: dict[str, list[memoryview]] = {}
    start = 0
    while start < len(lines):
        osm_type = _TYPE_BY_LETTER[lines[start]]
        type_change = _TYPE_CHANGE_PATTERNS[osm_type].search(lines, start)
        end = type_change.start() + 1 if type_change else len(lines)
        runs.setdefault(osm_type, []).append(memoryview(lines)[start:end])
        start = end
    for osm_type, slices in runs.items():
        type_lines = slices[0] if len(slices) == 1 else memoryview(b"".join(slices))
        yield from _parse_objects(osm_type, type_lines, has_changesets)


def _parse_objects(osm_type: str, lines: memoryview, has_changesets: bool) -> Iterator[Batch]:
    names = [name for name in _COMMON_FIELDS + _FIELDS_BY_TYPE[osm_type] if has_changesets or name != "changeset_id"]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(lines),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
    )
    # The first letter of each field is its name.
    fields = {name: pc.binary_slice(table[name].chunk(0), 1, len(lines)).cast(pa.string()) for name in names}
    columns = {
        "id": fields["id"].cast(pa.int64()),
        "version": _replace_with_null(fields["version"], "0").cast(pa.int32()),
        "visible": pc.equal(fields["visible"], "V"),
        "edited_at": _replace_with_null(fields["edited_at"], "").cast(pa.timestamp("s", "UTC")),
        "uid": _replace_with_null(fields["uid"], "0").cast(pa.int32()),
        "tags": fields["tags"],
    }
    if has_changesets:
        columns["changeset_id"] = _replace_with_null(fields["changeset_id"], "0").cast(pa.int64())
    if osm_type == NODE:
        columns |= _parse_coordinates(fields["x"], fields["y"])
    elif osm_type == WAY:
        node_lists = _split_lists(pc.replace_substring(fields["node_ids"], "n", ""))
        node_ids = node_lists.flatten()
        # With way locations, every reference is IDxLONyLAT, or IDxy if the location is unknown.
        if len(node_ids) and "x" in node_ids[0].as_py():
            node_ids = pc.replace_substring(node_ids, "xy", "")
            if len(located_nodes := node_ids.filter(pc.match_substring(node_ids, "x"))):
                yield _parse_way_locations(located_nodes, has_changesets)
                node_ids = pc.replace_substring_regex(node_ids, "x.*", "")
        columns["node_ids"] = pa.ListArray.from_arrays(node_lists.offsets, node_ids.cast(pa.int64()))
    else:
        columns["members"] = fields["members"]
    yield Batch(osm_type, pa.table(columns))


def _parse_way_locations(references: pa.Array, has_changesets: bool) -> Batch:
    """Return the untagged nodes that `references`, of the form IDxLONyLAT, imply."""
    template = f"n\\1 v0 dV {'c0 ' if has_changesets else ''}t i0 T x\\2 y\\3"
    lines = pc.replace_substring_regex(references.unique(), "(.*)x(.*)y(.*)", template)
    [nodes] = parse_lines("\n".join(lines.to_pylist()).encode(), has_changesets)
    return nodes._replace(is_from_way_locations=True)


def _replace_with_null(strings: pa.Array, missing_value: str) -> pa.Array:
    is_missing = pc.equal(strings, missing_value)
    return pc.if_else(is_missing, None, strings) if is_missing.true_count else strings


def _split_lists(strings: pa.Array) -> pa.ListArray:
    return pc.split_pattern(_replace_with_null(strings, ""), ",")


def _parse_coordinates(x: pa.Array, y: pa.Array) -> dict[str, pa.Array]:
    """Return lon_e7 and lat_e7. Both are null if either is missing or out of range."""
    lon, lat = (_replace_with_null(text, "").cast(pa.float64()).to_numpy(zero_copy_only=False) for text in (x, y))
    is_invalid = ~((np.abs(lon) <= 180) & (np.abs(lat) <= 90))
    return {
        name: pa.array(np.where(is_invalid, 0, np.rint(degrees * 1e7)).astype(np.int32), mask=is_invalid)
        for name, degrees in (("lon_e7", lon), ("lat_e7", lat))
    }


def _unescape_text(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _decode_code_point(int(escape[1], 16)), text)


def _decode_code_point(code_point: int) -> str:
    is_valid = 0 < code_point < 0xD800 or 0xDFFF < code_point <= 0x10FFFF
    return chr(code_point) if is_valid else "\ufffd"


def parse_tags(tags: str) -> dict[str, str]:
    pairs = (tag.partition("=") for tag in tags.split(",") if tag)
    return {_unescape_text(key): _unescape_text(value) for key, _, value in pairs}


def convert_tags_to_json(tags: pa.ChunkedArray) -> pa.Array:
    tags = text = tags.combine_chunks()
    for old, new in (("\\", "\\\\"), ('"', '\\"'), (",", '","'), ("=", '":"')):
        text = pc.replace_substring(text, old, new)
    text = pc.replace_substring_regex(text, "%([0-9a-f]+)%", r"\\u<\1>")
    text = pc.replace_substring_regex(text, r"\\u<([0-9a-f]{2})>", r"\\u00\1")
    text = pc.replace_substring_regex(text, r"\\u<([0-9a-f]{4})>", r"\\u\1")
    text = pc.if_else(pc.equal(tags, ""), "{}", pc.binary_join_element_wise('{"', text, '"}', ""))
    # JSON has no four-digit escape for astral or invalid code points, and a backslash could be read as an escape.
    needs_slow_path = pc.match_substring_regex(tags, r"\\|%([0-9a-f]{5,}|d[89a-f]..|00)%")
    serialized = [orjson.dumps(parse_tags(row)) for row in tags.filter(needs_slow_path).to_pylist()]
    return pc.replace_with_mask(text, needs_slow_path, pa.array(serialized, pa.string()))


def parse_members(relations: pa.Table) -> pa.Table:
    """Return the rows of the table relation_members."""
    member_lists = _split_lists(relations["members"].combine_chunks())
    relation_indices = pc.list_parent_indices(member_lists).to_numpy()
    members = pc.extract_regex(member_lists.flatten(), r"(?P<letter>.)(?P<id>-?\d+)@(?P<role>.*)")
    roles = members.field("role").dictionary_encode()
    type_letters = pa.array([osm_type[0] for osm_type in OSM_TYPES])
    return pa.table(
        {
            "relation_id": relations["id"].take(relation_indices),
            "member_id": members.field("id").cast(pa.int64()),
            "seq": np.arange(len(relation_indices)) - member_lists.offsets.to_numpy()[relation_indices],
            "member_type": pa.array(OSM_TYPES).take(pc.index_in(members.field("letter"), type_letters)),
            "role": pa.array(map(_unescape_text, roles.dictionary.to_pylist()), pa.string()).take(roles.indices),
        }
    )


def flatten_node_ids(ways: pa.Table) -> np.ndarray:
    return ways["node_ids"].combine_chunks().flatten().to_numpy()
