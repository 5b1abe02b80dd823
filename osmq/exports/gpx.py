"""Writes findings as the waypoints of a GPX 1.1 file, for a survey."""

from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement

from osmq import __version__
from osmq.db import Database
from osmq.exports import ATTRIBUTION, open_export_snapshot
from osmq.exports.xml_files import write_xml
from osmq.findings import FindingFilter


def write_gpx(db: Database, finding_filter: FindingFilter, file: BinaryIO) -> int:
    """Return the number of waypoints."""
    with open_export_snapshot(db):
        findings = finding_filter.fetch_findings(db)
    root = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator=f"osmq {__version__}")
    SubElement(SubElement(root, "metadata"), "desc").text = ATTRIBUTION
    for finding in findings:
        waypoint = SubElement(root, "wpt", lat=f"{finding['lat']:.7f}", lon=f"{finding['lon']:.7f}")
        # The schema prescribes this order.
        SubElement(waypoint, "name").text = finding["name"] or finding["kind"].replace("_", " ")
        SubElement(waypoint, "desc").text = "\n".join(filter(None, (finding["reason"], finding["note"])))
        SubElement(waypoint, "link", href=finding["url"])
        SubElement(waypoint, "type").text = finding["kind"]
    write_xml(root, file)
    return len(findings)
