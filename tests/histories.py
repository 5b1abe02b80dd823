"""Small synthetic edit histories for tests."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import osmium
from osmium.osm import mutable

from osmq.ingest.osm.load import load_map
from osmq.pipeline.runner import ensure_stage_current

START_TIME = datetime(2010, 1, 1, tzinfo=UTC)
DEFAULT_WAY_TAGS = {"highway": "residential", "name": "Mill Lane"}


def get_time(day):
    return START_TIME + timedelta(days=day)


class HistoryBuilder:
    """Every `add_` method appends a version to the current upload. Nodes are in a row, 7 m apart."""

    def __init__(self, lon=10.0, lat=50.0):
        self.origin = lon, lat
        self.nodes, self.ways, self.relations = defaultdict(list), defaultdict(list), defaultdict(list)
        self.begin_upload(0, 1)

    def begin_upload(self, day, uid):
        self._upload = {"timestamp": get_time(day), "uid": uid}
        return self

    def add_node(self, node_id, north_m=0, tags=None, **fields):
        location = self.origin[0] + node_id % 50 * 1e-4, self.origin[1] + north_m / 111_200
        return self._append_version(self.nodes[node_id], location=location, tags=tags, **fields)

    def add_way(self, way_id, nodes=None, tags=None, version_gap=0, **changed_tags):
        """`nodes` and `tags` default to the previous version's. Missing nodes are added, and None removes a tag."""
        for node_id in nodes or ():
            if node_id not in self.nodes:
                self.add_node(node_id)
        versions = self.ways[way_id]
        tags = (tags or (versions[-1]["tags"] if versions else DEFAULT_WAY_TAGS)) | changed_tags
        return self._append_version(versions, version_gap, nodes=nodes, tags={k: v for k, v in tags.items() if v})

    def delete_way(self, way_id):
        return self._append_version(self.ways[way_id], visible=False)

    def add_relation(self, relation_id, members=None, tags=None, **fields):
        return self._append_version(self.relations[relation_id], members=members, tags=tags, **fields)

    def write_file(self, path):
        """Write all versions or, if the name of `path` has .osm, the last state without user ids."""
        if ".osm" not in path.name:
            return self._write_versions(path, lambda versions: versions)
        return self._write_versions(path, lambda versions: [v | {"uid": 0} for v in versions[-1:] if v["visible"]])

    def write_diff(self, path, start_day, end_day=10_000, is_public=False):
        """A public diff compares two snapshots: it has only last versions, no uids, and deletions repeat a version."""

        def select_versions(versions):
            earlier = [v for v in versions if v["timestamp"] <= get_time(start_day)]
            selected = [v for v in versions if get_time(start_day) < v["timestamp"] <= get_time(end_day)]
            if not (is_public and selected):
                return selected
            deletions = [v | {"visible": False} for v in earlier[-1:] if v["visible"]]
            return [v | {"uid": 0} for v in (selected[-1:] if selected[-1]["visible"] else deletions)]

        return self._write_versions(path, select_versions)

    def load(self, db, directory, file_name="region.osh.pbf", **options):
        return load_map(db, [self.write_file(directory / file_name)], **options)

    def load_and_score(self, db, directory, file_name="region.osh.pbf", **options):
        self.load(db, directory, file_name, **options)
        ensure_stage_current(db, "trust")

    def _append_version(self, versions, version_gap=0, **fields):
        previous = versions[-1] if versions else {"version": 0, "tags": {}}
        fields = {name: value for name, value in fields.items() if value is not None}
        number = previous["version"] + 1 + version_gap
        versions.append(previous | self._upload | {"version": number, "visible": True} | fields)
        return self

    def _write_versions(self, path, select_versions):
        objects_by_class = {mutable.Node: self.nodes, mutable.Way: self.ways, mutable.Relation: self.relations}
        with osmium.SimpleWriter(str(path), overwrite=True) as writer:
            for object_class, objects in objects_by_class.items():
                for osm_id, versions in sorted(objects.items()):
                    for version in select_versions(versions):
                        writer.add(object_class(id=osm_id, **version))
        return path
