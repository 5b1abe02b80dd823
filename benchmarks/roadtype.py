"""Compares the road-type stage with the paper's method: classification and injected errors. Prints JSON lines."""

import json
from pathlib import Path

from common import create_argument_parser, create_temporary_database

from osmq.db import connect
from osmq.evaluation.roadtype.comparison import MethodComparison
from osmq.evaluation.roadtype.error_injection import inject_street_errors, inject_way_errors
from osmq.ingest.osm.load import load_map
from osmq.stages.roadtype.features import compute_features

REGIONS = (
    *("london-camden-2021", "liechtenstein-2022", "heidelberg-roads-2017"),
    *("malta-2016", "porto-roads-2015", "kuala-lumpur-2017"),
)


def measure_region(path: Path, way_seed_count: int, street_seed_count: int) -> dict[str, list[dict]]:
    with create_temporary_database() as url, connect(url) as db:
        load_map(db, [path])
        compute_features(db, {"map"})
        comparison = MethodComparison(db)
        predictions, _ = comparison.predict_all_methods(comparison.dataset.context_folds)
        results = {"cells": comparison.score_predictions(predictions)}
        if way_seed_count:
            results["injected ways"] = comparison.measure_injected_errors(inject_way_errors, way_seed_count)
        if street_seed_count:
            results["injected streets"] = comparison.measure_injected_errors(inject_street_errors, street_seed_count)
        return results


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--regions", nargs="+", default=list(REGIONS))
    parser.add_argument("--seeds", type=int, default=5, help="for injected ways")
    parser.add_argument("--street-seeds", type=int, default=1, help="for injected streets")
    options = parser.parse_args()
    for region in options.regions:
        path = options.shared / "data" / "osm" / f"{region}.osm.pbf"
        for test, rows in measure_region(path, options.seeds, options.street_seeds).items():
            for row in rows:
                print(json.dumps({"region": region, "test": test, **row}), flush=True)


if __name__ == "__main__":
    main()
