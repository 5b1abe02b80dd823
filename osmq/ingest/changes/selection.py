"""Selects the versions in a change file that apply to the loaded map."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
import shapely

from osmq.db import Columns, Database
from osmq.db.tables.map import nodes
from osmq.ingest.osm import opl
from osmq.ingest.osm.cut import mark_nodes_inside, select_ids_in_area
from osmq.ingest.osm.opl import NODE, RELATION, WAY, Batch

# A diff with this fraction of its nodes near the map was made for this extract.
_MIN_REGIONAL_NODE_FRACTION = 0.9


def select_regional_versions(db: Database, batches: list[Batch]) -> list[Batch]:
    """Return the extract's own diff whole, since only its publisher knows the outline. Clip any other diff."""
    [region] = db.execute_script("ingest/changes_get_region")
    outline, surroundings = shapely.from_wkb([region["outline"], region["surroundings"]])
    for batch in batches:
        if surroundings and batch.osm_type == NODE:
            is_near = mark_nodes_inside(surroundings, batch.objects.select(["lon_e7", "lat_e7"]).drop_null())
            if len(is_near) and is_near.mean() >= _MIN_REGIONAL_NODE_FRACTION:
                return batches

    selected_ids = select_ids_in_area(
        lambda osm_types: (batch for batch in batches if batch.osm_type in osm_types),
        outline,
        _find_referenced_ids(db, batches, outline),
    )
    for batch in batches:
        selected_ids[batch.osm_type].add(_read_known_versions(db, batch.osm_type, batch.ids)["osm_id"])
    return [batch.filter_rows(selected_ids[batch.osm_type].contains(batch.ids)) for batch in batches]


def mark_new_versions(db: Database, batch: Batch) -> np.ndarray:
    """Return a mask of the versions that are newer than the stored ones, or that have no version number.

    An extract's diff deletes an object with its stored version, and a later diff may restore that version.
    """
    known = _read_known_versions(db, batch.osm_type, batch.ids)
    if not len(known["osm_id"]):
        return np.ones(len(batch.objects), bool)
    indices = np.searchsorted(known["osm_id"], batch.ids).clip(max=len(known["osm_id"]) - 1)
    stored_versions = np.where(known["osm_id"][indices] == batch.ids, known["version"][indices], np.nan)
    versions = batch.objects["version"].to_numpy()
    toggles_visibility = batch.objects["visible"].to_numpy() != known["is_visible"][indices]
    return ~(versions <= stored_versions) | ((versions == stored_versions) & toggles_visibility)


def read_node_positions(db: Database, node_ids: np.ndarray) -> Columns:
    return db.read_columns(nodes, np.unique(node_ids), ["node_id", "lon_e7", "lat_e7"])


def _read_known_versions(db: Database, osm_type: str, ids: np.ndarray) -> Columns:
    return db.read_columns("osmq_internal.list_known_versions", arguments=[osm_type, np.unique(ids)])


def _find_referenced_ids(db: Database, batches: Sequence[Batch], outline: shapely.Geometry) -> dict[str, np.ndarray]:
    """Return the stored nodes in `outline`, and the stored ways, to which the ways and relations in `batches` refer."""
    referenced_ids = {osm_type: [np.empty(0, np.int64)] for osm_type in (NODE, WAY)}
    for batch in batches:
        if batch.osm_type == WAY:
            referenced_ids[NODE].append(opl.flatten_node_ids(batch.objects))
        elif batch.osm_type == RELATION:
            members = opl.parse_members(batch.objects)
            for osm_type, ids in referenced_ids.items():
                ids.append(members.filter(pc.field("member_type") == osm_type)["member_id"].to_numpy())
    positions = read_node_positions(db, np.concatenate(referenced_ids[NODE]))
    return {
        NODE: positions["node_id"][mark_nodes_inside(outline, positions)],
        WAY: _read_known_versions(db, WAY, np.concatenate(referenced_ids[WAY]))["osm_id"],
    }
