"""Builds the pretrained cause model, from simulated rides and injected faults on real networks.

No real trace is read here, and none of these maps is one on which real traces are tested.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import create_argument_parser

from osmq.db import Database
from osmq.db.connection import connect_to_embedded_server, create_scratch_database
from osmq.evaluation.traces.fault_injection import MAX_NORMAL_ERROR_M, PARALLEL_DISTANCE_M, Scenario
from osmq.evaluation.traces.scenario_runner import LabeledSlice, WayTags, read_way_tags, run_scenarios
from osmq.evaluation.traces.simulation import simulate_traces
from osmq.ingest.osm.load import load_map
from osmq.learn import store
from osmq.learn.boosting import BoosterConfig, serialize_booster
from osmq.stages.traces.causes import LEARNED_CAUSES
from osmq.stages.traces.feature_names import FEATURE_NAMES
from osmq.stages.traces.hmm.graph import LocalProjection
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.model import PRETRAINED_MODEL_PATH, encode_targets
from osmq.stages.traces.network import read_edges

REGIONS = {
    "Andorra": "andorra-2021.osm.pbf",
    "Berlin": "berlin-miraustrasse-2026.osm.pbf",
    "Camden": "london-camden-2021.osm.pbf",
    "Darmstadt": "darmstadt-2020.osm.pbf",
    "Kuala Lumpur": "kuala-lumpur-2017.osm.pbf",
    "Liechtenstein": "liechtenstein-2022.osm.pbf",
    "Malta": "malta-2016.osm.pbf",
    "Porto": "porto-roads-2015.osm.pbf",
}
KM_PER_REGION = {"bike": 650, "car": 450, "foot": 550}
# Limits the density of faults on one copy of a map.
MAX_KM_PER_NETWORK_KM = 0.2
MATCHER_FAULT_FRACTION = 0.05
OTHER_ENGINE_FRACTION = 0.3
BOOSTER_CONFIG = BoosterConfig(
    200, {"max_depth": 6, "eta": 0.07, "subsample": 0.8, "colsample_bynode": 0.4, "min_child_weight": 2}
)
# Most real slices are clean, and most simulated ones are not. The weights were chosen on the tuning records.
CLEAN_WEIGHT = 2.5
COMPETING_ROAD_WEIGHT = 2.0
# The model keeps this many examples, which hold it in place when labels correct it.
ANCHOR_COUNT = 2500


def iter_scenarios(db: Database, rng: np.random.Generator) -> Iterator[tuple[Scenario, WayTags]]:
    for mode, distance_km in KM_PER_REGION.items():
        edges = read_edges(db, mode, None)
        matcher = Matcher(edges, LocalProjection.from_position(*np.median(edges.lonlat, axis=0)), mode)
        tags = read_way_tags(db, edges.way_id)
        copies = int(np.ceil(distance_km / (MAX_KM_PER_NETWORK_KM * matcher.graph.length.sum() / 1000)))
        for _ in range(copies):
            yield Scenario.with_injected_faults(matcher, simulate_traces(matcher, distance_km / copies, rng), rng), tags


def has_harmless_faults(labeled_slice: LabeledSlice) -> bool:
    """Return whether every fault of the slice has a connected way close beside it, so that the slice is clean."""
    features = dict(zip(FEATURE_NAMES, labeled_slice.results["features"], strict=True))
    return not labeled_slice.label.has_poor_fit and all(
        features.get(f"{cause}_other_separation", np.nan) < PARALLEL_DISTANCE_M
        and features[f"{cause}_other_worst_distance"] < MAX_NORMAL_ERROR_M
        and cause != "competing_road"
        for cause in labeled_slice.label.minor_faults
    )


def build_examples(slices: list[LabeledSlice], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return features and targets. Some rows simulate another engine's detour around a fault, or its spurious loop."""
    slices = [item for item in slices if item.is_unambiguous or has_harmless_faults(item)]
    features = np.stack([labeled_slice.results["features"] for labeled_slice in slices])
    cause_lists = [labeled_slice.label.causes for labeled_slice in slices]
    for row, causes in enumerate(cause_lists):
        if rng.random() < (OTHER_ENGINE_FRACTION if causes else MATCHER_FAULT_FRACTION):
            features[row, FEATURE_NAMES.index("excess_m")] = np.exp(rng.uniform(np.log(70), np.log(1500)))
            cause_lists[row] = causes or ["matcher"]
    return features.clip(-6e4, 6e4).astype(np.float16), encode_targets(cause_lists)


def simulate_slices(maps: Path, rng: np.random.Generator) -> list[LabeledSlice]:
    slices = []
    with connect_to_embedded_server() as server:
        for file in REGIONS.values():
            with create_scratch_database(server) as db:
                load_map(db, [maps / file])
                slices += run_scenarios(server, iter_scenarios(db, rng))
    return slices


def write_pretrained_model(slices: list[LabeledSlice], rng: np.random.Generator) -> None:
    features, targets = build_examples(slices, rng)
    is_competing_road = targets[:, 1 + LEARNED_CAUSES.index("competing_road")]
    weights = np.select([is_competing_road, targets[:, 0]], [COMPETING_ROAD_WEIGHT, 1.0], CLEAN_WEIGHT)
    model = {
        "booster": serialize_booster(BOOSTER_CONFIG.fit(features.astype(np.float32), targets, weights)),
        # Column by column, they compress better.
        "features": np.asfortranarray(features[rng.permutation(len(features))[:ANCHOR_COUNT]]),
        "names": np.array(FEATURE_NAMES),
        "regions": np.array(list(REGIONS)),
        "credit": np.array("Simulated on maps © OpenStreetMap contributors, ODbL 1.0"),
    }
    PRETRAINED_MODEL_PATH.write_bytes(store.serialize_arrays(model))
    print(
        f"{len(targets):,} slices:",
        dict(zip(("anomalous", *LEARNED_CAUSES), targets.sum(axis=0).tolist(), strict=True)),
    )


if __name__ == "__main__":
    shared = create_argument_parser(__doc__).parse_args().shared
    write_pretrained_model(simulate_slices(shared / "data" / "osm", np.random.default_rng(0)), np.random.default_rng(1))
