"""Maps for the routing stage: a West and an East road, 300 m apart, with one case between them every 400 m."""

from sqlalchemy import update

from osmq.db.tables.map import loaded_map
from tests.maps import MapBuilder

ROAD = {"highway": "residential"}


class CaseMap(MapBuilder):
    north = 0

    def shift(self, position):
        """Return `position`, which is relative to the current case, relative to the origin."""
        return position[0], position[1] + self.north

    def add_line(self, positions, tags):
        return self.add_way(list(map(self.shift, positions)), tags)

    def add_case(self, name, positions, tags=ROAD):
        self.north += 400
        return self.add_line(positions, tags | {"name": name})

    def add_outer_roads(self):
        """Add the two roads, and join them at both ends."""
        norths = range(0, self.north + 800, 400)
        self.add_way([(0, north) for north in norths], ROAD, name="West")
        self.add_way([(300, north) for north in norths], ROAD, name="East")
        for north in (0, norths[-1]):
            self.add_way([(0, north), (300, north)], ROAD)

    def load(self, db, directory):
        self.add_outer_roads()
        self.load_with_coverage(db, directory)

    def load_with_coverage(self, db, directory):
        """Load the map with a coverage that contains all of it."""
        super().load(db, directory)
        db.execute(update(loaded_map).values(coverage="SRID=4326;MULTIPOLYGON(((9 49, 11 49, 11 51, 9 51, 9 49)))"))
        db.connection.execute("UPDATE osmq_data.coverage_pieces SET geom = st_makeenvelope(9, 49, 11, 51, 4326)")


def list_findings(db, name):
    """Return the findings, in any state, among whose members is the way with this `name`."""
    query = """SELECT f.* FROM osmq_data.findings AS f, osmq_data.ways AS w
        WHERE w.tags ->> 'name' = %s AND 'way/' || w.way_id = any(f.members)"""
    return db.connection.execute(query, [name]).fetchall()
