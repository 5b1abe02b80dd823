"""Loads the labeled cities of data/etymology as one map, for the benchmarks and for training the pretrained model."""

import csv
import gzip
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import osmium
import shapely
from common import create_temporary_database
from osmium.osm import mutable

from osmq.db import Columns, Database, connect
from osmq.db.tables import etymology as tables
from osmq.evaluation.etymology.links import Links, Namesake, label_candidates
from osmq.ingest import wikidata
from osmq.ingest.osm.load import load_map
from osmq.stages.etymology import features

# Each city has its own range of way ids.
_WAY_IDS_PER_CITY = 10_000_000
_BOUNDS_MARGIN_DEGREES = 0.01
# One of the hard names has no city, and is placed in Prague.
_CZECHIA = "(Czechia)"
_PRAGUE_BOUNDS = (14.4, 50.05, 14.5, 50.1)
_UNSCORED_CITIES = ("bremen", _CZECHIA)
_GERMAN_SPEAKING_CITIES = (
    "mainz", "freiburg-im-breisgau", "zurich", "basel", "berlin", "hannover", "dresden", "leipzig",
    "frankfurt-am-main", "munich", "vienna",
)  # fmt: skip

# A city and a street name.
type NameKey = tuple[str, str]
# A name, a highway class and coordinates.
type Way = tuple[str, str, list[tuple[float, float]]]


@dataclass
class CityDataset:
    """The map has no etymology tags, so the ground truth never enters the database."""

    db: Database
    directory: Path

    @cached_property
    def truth_rows(self) -> list[dict[str, str]]:
        return read_tsv(self.directory / "truth.tsv.gz")

    @cached_property
    def scored_cities(self) -> list[str]:
        return list(dict.fromkeys(row["city"] for row in self.truth_rows if row["city"] not in _UNSCORED_CITIES))

    @property
    def cities(self) -> list[str]:
        return [*self.scored_cities, *_UNSCORED_CITIES]

    @property
    def city_groups(self) -> dict[str, list[str]]:
        return {
            "German-speaking": [city for city in self.scored_cities if city in _GERMAN_SPEAKING_CITIES],
            "other": [city for city in self.scored_cities if city not in _GERMAN_SPEAKING_CITIES],
        }

    @cached_property
    def name_keys(self) -> dict[int, NameKey]:
        streets = self.db.read_columns(tables.streets, columns=["street_id", "name"])
        keys = zip(np.array(self.cities)[get_city_indices(streets)].tolist(), streets["name"], strict=True)
        return dict(zip(streets["street_id"].tolist(), keys, strict=True))

    @cached_property
    def name_ground_truth(self) -> dict[NameKey, Namesake]:
        loaded_qids = set(self.db.read_columns(tables.wikidata_persons, columns=["qid"])["qid"].tolist())
        ground_truth = {}
        for row in self.truth_rows:
            if row["truth"] in ("person", "not_person") and row["city"] not in _UNSCORED_CITIES:
                qids = parse_qids(row["qids"]) if row["truth"] == "person" else []
                ground_truth[row["city"], row["name"]] = Namesake(qids, not loaded_qids.isdisjoint(qids))
        return ground_truth

    @cached_property
    def street_ground_truth(self) -> dict[int, Namesake]:
        namesakes = self.name_ground_truth
        return {street_id: namesakes[key] for street_id, key in self.name_keys.items() if key in namesakes}

    def select_ground_truth(self, city: str) -> dict[NameKey, Namesake]:
        return {key: namesake for key, namesake in self.name_ground_truth.items() if key[0] == city}

    def has_geometry(self, city: str) -> bool:
        return (self.directory / f"{city}.osm.pbf").exists()

    def read_candidates(self) -> Columns:
        """In the cities with random positions, the neighbor features are NaN."""
        candidates = features.read_features(self.db)
        mask = np.array(list(map(self.has_geometry, self.cities)))[get_city_indices(candidates)]
        neighbor_features = [name for name in candidates if name.startswith("neighbor_")]
        return candidates | {name: np.where(mask, candidates[name], np.nan) for name in neighbor_features}

    def select_training_data(self, candidates: Columns) -> tuple[Columns, np.ndarray, np.ndarray]:
        """Return the labeled candidates of whole names, their labels and their city indices."""
        is_labeled = np.isin(candidates["street_id"], list(self.street_ground_truth))
        labeled = features.select_rows(candidates, is_labeled & (candidates["part_index"] == 0))
        return labeled, label_candidates(labeled, self.street_ground_truth), get_city_indices(labeled)

    def compute_city_bounds(self) -> np.ndarray:
        streets = self.db.read_columns(tables.streets, columns=["street_id", "lon", "lat"])
        points = np.column_stack([streets["lon"], streets["lat"]])
        city_points = (points[get_city_indices(streets) == index] for index in range(len(self.scored_cities)))
        margins = _BOUNDS_MARGIN_DEGREES * np.array([-1, -1, 1, 1])
        return np.array([[*xy.min(axis=0), *xy.max(axis=0)] for xy in city_points]) + margins

    def group_links_by_name(self, links: Links) -> Links:
        """Key `links` as the ground truth is. Of several streets with one name, the most probable link counts."""
        ordered_links = sorted(links.items(), key=lambda item: item[1].probability)
        return {self.name_keys[street_id]: link for street_id, link in ordered_links}

    def write_map(self, path: Path) -> Path:
        ways, node_count = [], 0
        with osmium.SimpleWriter(str(path)) as writer:
            for index, city in enumerate(self.cities):
                for way_id, (name, highway, points) in enumerate(self._iter_ways(city), index * _WAY_IDS_PER_CITY + 1):
                    node_ids = range(node_count + 1, node_count + 1 + len(points))
                    for node_id, point in zip(node_ids, points, strict=True):
                        writer.add_node(mutable.Node(id=node_id, location=point))
                    node_count += len(points)
                    ways.append(mutable.Way(id=way_id, nodes=list(node_ids), tags={"name": name, "highway": highway}))
            for way in ways:
                writer.add_way(way)
        return path

    def _iter_ways(self, city: str) -> Iterator[Way]:
        if self.has_geometry(city):
            processor = osmium.FileProcessor(self.directory / f"{city}.osm.pbf").with_locations()
            for way in processor.with_filter(osmium.filter.KeyFilter("name")):
                yield way.tags["name"], way.tags["highway"], [(node.lon, node.lat) for node in way.nodes]
            return
        if city == _CZECHIA:
            rows, boundary = read_tsv(self.directory / "hard-names.tsv"), shapely.box(*_PRAGUE_BOUNDS)
        else:
            with gzip.open(self.directory / "boundaries.geojson.gz") as file:
                [feature] = [
                    feature for feature in json.load(file)["features"] if feature["properties"]["city"] == city
                ]
            rows, boundary = self.truth_rows, shapely.geometry.shape(feature["geometry"])
        names = [row["name"] for row in rows if row["city"] == city]
        points = np.random.default_rng(0).uniform(boundary.bounds[:2], boundary.bounds[2:], (10 * len(names), 2))
        for name, (lon, lat) in zip(names, points[shapely.contains_xy(boundary, *points.T)][: len(names)], strict=True):
            yield name, "residential", [(lon, lat), (lon + 0.0005, lat)]


@contextmanager
def load_city_dataset(shared_directory: Path, computes_features: bool = True) -> Iterator[CityDataset]:
    with create_temporary_database() as url, connect(url) as db, tempfile.TemporaryDirectory() as scratch_directory:
        dataset = CityDataset(db, shared_directory / "data" / "etymology")
        load_map(db, [dataset.write_map(Path(scratch_directory, "cities.osm.pbf"))])
        wikidata.load_files(db, [dataset.directory / "persons.jsonl.gz"])
        for hook in (features.materialize_inputs, features.compute_features) if computes_features else ():
            with db.transaction():
                hook(db, {"map", "wikidata"})
        yield dataset


def get_city_indices(columns: Columns) -> np.ndarray:
    return columns["street_id"] // _WAY_IDS_PER_CITY


def read_tsv(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def parse_qids(text: str) -> list[int]:
    return [int(qid[1:]) for qid in text.split(";") if qid]
