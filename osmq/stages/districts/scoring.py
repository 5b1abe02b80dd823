"""Measures the grid cells, and sums them up per district."""

from osmq.db import Columns, Database, Keys
from osmq.db.tables import districts as tables
from osmq.db.tiles import list_tile_bounds
from osmq.stages.districts.connectivity import Vertices, find_dangling_ends, find_fragments
from osmq.stages.districts.listing import MODES

MAX_TILE_WAYS = 500_000
# After a diff, the components are searched within this distance of the edited cells.
_SEARCH_MARGIN_M = 1000


def write_predictions(db: Database, keys: Keys = None) -> None:
    """Measure the grid cells whose ids are `keys`, or all, and update their districts and the history."""
    _measure_cells(db, keys, keys)


def apply_edits(db: Database, since_edit_count: int) -> None:
    if rows := db.execute_script("districts/list_edited_cells", since=since_edit_count):
        _measure_cells(db, [row["cell_id"] for row in rows], [row["cell_id"] for row in rows if row["has_buildings"]])


def delete_results(db: Database) -> None:
    db.delete_rows(tables.district_pieces)
    db.delete_rows(tables.districts)


def _measure_cells(db: Database, cell_ids: Keys, building_cell_ids: Keys) -> None:
    """The cells that are not among `building_cell_ids` keep their measures of buildings."""
    parameters = {"cell_ids": cell_ids, "building_cell_ids": building_cell_ids, "margin_m": _SEARCH_MARGIN_M}
    with db.transaction():
        db.execute_script("districts/select_network", **parameters)
        for min_x, min_y, max_x, max_y in list_tile_bounds(db.read_columns("pg_temp.district_blocks"), MAX_TILE_WAYS):
            db.execute_script("districts/select_tile", min_x=min_x, min_y=min_y, max_x=max_x, max_y=max_y)
            _store_connectivity(db, db.read_columns("pg_temp.district_tile_ways"))
        for script in ("measure_ways", "measure_points", "add_pieces", "store_measures"):
            db.execute_script(f"districts/{script}", **parameters)


def _store_connectivity(db: Database, ways: Columns) -> None:
    vertices = Vertices.from_node_lists(ways["node_ids"])
    for mode in MODES:
        levels = ways[f"{mode}_level"]
        indices, first_indices = find_fragments(vertices, levels, ways["length_m"], ways["is_leaving"])
        mask = ways["is_inside"][indices]
        fragments = {"component": ways["way_id"][first_indices[mask]], "way_id": ways["way_id"][indices[mask]]}
        db.copy_rows("pg_temp.district_fragments", fragments | {"mode": [mode] * mask.sum()})
        node_ids = find_dangling_ends(vertices, levels, ways["is_inside"] & ~ways["is_leaving"])
        db.copy_rows("pg_temp.district_ends", {"mode": [mode] * len(node_ids), "node_id": node_ids})
