"""Small synthetic maps for tests."""

import math
from pathlib import Path

import osmium
from osmium.osm import mutable

from osmq.ingest.osm.load import load_map

HELSINKI = Path(__file__).parent.parent / "examples" / "helsinki.osm.pbf"


class MapBuilder:
    """Positions are (east, north) in metres from the origin. Ways that have the same position share a node there."""

    def __init__(self, lon=10.0, lat=50.0):
        self.origin = lon, lat
        self.nodes, self.ways, self.relations = {}, {}, {}
        self._node_at = {}

    def to_degrees(self, position):
        lon, lat = self.origin
        return lon + position[0] / 111_320 / math.cos(math.radians(lat)), lat + position[1] / 111_200

    def add_node(self, position, /, tags=None, **more_tags):
        node_id = self._node_at.setdefault(tuple(position), len(self._node_at) + 1)
        self.nodes.setdefault(node_id, (self.to_degrees(position), {}))[1].update(tags or {}, **more_tags)
        return node_id

    def add_way(self, positions, tags=None, id=None, **more_tags):
        way_id = id or max(self.ways, default=0) + 1
        self.ways[way_id] = [self.add_node(position) for position in positions], {**(tags or {}), **more_tags}
        return way_id

    def add_box(self, corner, size, tags=None, **more_tags):
        (x, y), (width, height) = corner, size
        return self.add_way(
            [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)], tags, **more_tags
        )

    def add_relation(self, members, tags=None, **more_tags):
        """Members are ("w", id, role)."""
        relation_id = len(self.relations) + 1
        self.relations[relation_id] = members, {**(tags or {}), **more_tags}
        return relation_id

    def write(self, path):
        with osmium.SimpleWriter(str(path), overwrite=True) as writer:
            for node_id, (location, tags) in sorted(self.nodes.items()):
                writer.add_node(mutable.Node(id=node_id, location=location, tags=tags))
            for way_id, (nodes, tags) in sorted(self.ways.items()):
                writer.add_way(mutable.Way(id=way_id, nodes=nodes, tags=tags))
            for relation_id, (members, tags) in sorted(self.relations.items()):
                writer.add_relation(mutable.Relation(id=relation_id, members=members, tags=tags))
        return path

    def load(self, db, directory, **options):
        return load_map(db, [self.write(directory / "map.osm.pbf")], **options)


def shrink_blocks(db, degrees):
    """Let a small map have several tiles. Call it in a transaction that is rolled back."""
    db.connection.execute(
        "CREATE OR REPLACE FUNCTION osmq_internal.get_block(degrees float8) RETURNS integer"
        f" LANGUAGE sql IMMUTABLE RETURN floor(degrees / {degrees})"
    )
