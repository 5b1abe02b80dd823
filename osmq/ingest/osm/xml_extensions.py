"""What editors and Overpass add to OSM XML, and libosmium ignores or rejects."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from osmq.errors import OsmqError
from osmq.ingest.osm.opl import NODE, OSM_TYPES, RELATION, WAY

# Far from the small negative ids that editors assign.
_FIRST_SYNTHETIC_NODE_ID = -(2**50)


@dataclass
class XmlExtensions:
    # By OSM type and id, the version on which each local edit is based; 0 for a new object.
    base_versions: defaultdict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    deleted_ids: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    # Whether an <nd> has no node id, as in the relation members of Overpass's `out geom`.
    has_anonymous_nodes: bool = False


def scan_xml_extensions(xml: IO[bytes], file_name: str) -> XmlExtensions:
    """Collect the extensions, or raise OsmqError for Overpass output that cannot be loaded."""
    extensions = XmlExtensions()

    def visit_element(name: str, attributes: dict[str, str]) -> None:
        if name == "nd":
            extensions.has_anonymous_nodes |= "ref" not in attributes
        elif name in OSM_TYPES and (action := attributes.get("action")) in ("modify", "delete"):
            osm_id = int(attributes["id"])
            extensions.base_versions[name][osm_id] = int(attributes.get("version", 0))
            if action == "delete":
                extensions.deleted_ids[name].append(osm_id)
        elif name == "remark":
            raise OsmqError(f"{file_name} ends with a remark from Overpass, so it is incomplete. Repeat the query.")
        elif name == "center":
            raise OsmqError(
                f"{file_name} is the result of Overpass's `out center`, which has a point in place of each way's "
                "geometry. End the query with `out meta geom;` or `(._;>;); out meta;`."
            )

    parser = expat.ParserCreate()
    parser.StartElementHandler = visit_element
    parser.ParseFile(xml)
    return extensions


def write_standard_xml(xml: IO[bytes], output: IO[bytes]) -> None:
    """Copy `xml`, with each relation member's inline geometry as an untagged way, unless the file has that way.

    An <nd> without a node id gets that of a known node at its position, or else a negative one.
    """
    tree = ElementTree.parse(xml)
    root = tree.getroot()
    way_ids = {way.get("id") for way in root.iterfind(WAY)}
    for member in root.findall(f"{RELATION}/member[nd]"):
        if member.get("ref") not in way_ids:
            way_ids.add(member.get("ref"))
            ElementTree.SubElement(root, WAY, id=member.attrib["ref"]).extend(member)
        del member[:]
    node_ids = {_get_position(node): node.attrib["id"] for node in root.iterfind(NODE)}
    node_ids |= {_get_position(nd): nd.attrib["ref"] for nd in root.iterfind(f"{WAY}/nd[@ref]")}
    node_ids.pop((None, None), None)
    for nd in root.iterfind(f"{WAY}/nd"):
        if "ref" not in nd.attrib:
            nd.set("ref", node_ids.setdefault(_get_position(nd), str(_FIRST_SYNTHETIC_NODE_ID - len(node_ids))))
    tree.write(output, encoding="utf-8")


def _get_position(element: ElementTree.Element) -> tuple[str | None, str | None]:
    return element.get("lon"), element.get("lat")
