"""Measures how fast streets are linked, and how speed and quality change when the persons are multiplied.

The added persons are synthetic, and nobody's namesake. Each has a real given name, a real surname, another person's
years and places, and one or two sitelinks, as most persons in Wikidata do.
"""

import time
from collections.abc import Callable

import numpy as np
import psutil
from common import create_argument_parser
from etymology_cities import CityDataset, load_city_dataset

from osmq.cli.output import print_table
from osmq.db import Database
from osmq.db.settings import get_setting
from osmq.evaluation.etymology.links import compute_link_metrics, select_links
from osmq.stages.etymology import features, scoring, training
from osmq.stages.etymology.model import predict_link_probabilities

_INSERT_SYNTHETIC_PERSONS = """
WITH numbered AS (
    SELECT *, row_number() OVER (ORDER BY md5(qid::text)) - 1 AS n, count(*) OVER () AS total
    FROM osmq_data.wikidata_persons
)
INSERT INTO osmq_data.wikidata_persons
SELECT
    a.qid + copy * 1000000000::bigint, name, jsonb_build_object(name, '["mul"]'::jsonb), '{}', '{}', '{}',
    b.occupations, b.birth_year, b.death_year, b.sex, b.born_in, b.died_in, '{}', '{}', '{}',
    CASE WHEN 'de' = any(b.wikipedias) AND mod(copy, 2) = 0 THEN '{de}' ELSE b.wikipedias[1:2] END,
    b.birth_century, b.is_deceased
FROM numbered AS a
CROSS JOIN generate_series(1, %s) AS copy
JOIN numbered AS b ON b.n = mod(a.n + copy, a.total)
CROSS JOIN concat(split_part(b.label, ' ', 1), ' ', split_part(a.label, ' ', -1)) AS name
"""


def measure_step(db: Database, step: Callable[[Database], None]) -> dict[str, float]:
    backend = psutil.Process(db.connection.info.backend_pid)

    def read_clocks() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time(), sum(backend.cpu_times()[:2])])

    start_times = read_clocks()
    with db.transaction():
        step(db)
    return dict(zip(("seconds", "cpu", "server_cpu"), (read_clocks() - start_times).tolist(), strict=True))


def index_persons(db: Database) -> None:
    features.materialize_inputs(db, {"map", "wikidata"})


def link_streets(db: Database) -> None:
    features.compute_features(db, {"map"})
    training.train_model(db)
    scoring.write_predictions(db)


def tabulate_quality(dataset: CityDataset) -> list[dict]:
    candidates, threshold = dataset.read_candidates(), get_setting(dataset.db, "etymology.min_probability")
    links = dataset.group_links_by_name(select_links(candidates, predict_link_probabilities(candidates), threshold))
    rows = []
    for group, cities in dataset.city_groups.items():
        results = [compute_link_metrics(links, dataset.select_ground_truth(city)) for city in cities]
        means = {name: np.mean([metrics[name] for metrics in results]) for name in ("precision", "recall")}
        rows.append({"cities": group, **means})
    return rows


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--persons", type=int, default=1, help="multiply the persons by this factor")
    options = parser.parse_args()
    with load_city_dataset(options.shared, computes_features=False) as dataset:
        dataset.db.connection.execute(_INSERT_SYNTHETIC_PERSONS, [options.persons - 1])
        # Without parallel workers, the backend's CPU time is that of the query.
        dataset.db.connection.execute("ANALYZE; SET max_parallel_workers_per_gather = 0")
        indexing, linking = measure_step(dataset.db, index_persons), measure_step(dataset.db, link_streets)
        print_table([{"step": "index the persons", **indexing}, {"step": "find and link the streets", **linking}])
        street_count = len(dataset.name_keys)
        rate = street_count / (linking["cpu"] + linking["server_cpu"])
        print(f"{street_count:,} streets against {options.persons} x the persons: {rate:,.0f} per CPU second\n")
        print_table(tabulate_quality(dataset))


if __name__ == "__main__":
    main()
