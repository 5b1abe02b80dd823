"""Compares the CPU time of training the tag model and the paper's SVM, on the same objects, without feature queries."""

import time

from common import create_argument_parser, create_temporary_database, run_osmq

from osmq.cli.output import print_table
from osmq.db import connect
from osmq.evaluation.tags import paper
from osmq.stages.tags.examples import read_examples_in_batches
from osmq.stages.tags.features import materialize_inputs
from osmq.stages.tags.model import TagModel, draw_training_sample
from osmq.stages.tags.training import read_training_labels


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--region", default="liechtenstein-2022")
    options = parser.parse_args()
    with create_temporary_database() as url:
        run_osmq(url, "ingest", "osm", options.shared / "data" / "osm" / f"{options.region}.osm.pbf")
        with connect(url) as db:
            materialize_inputs(db, {"map"})
            keys, labels = read_training_labels(db, is_building_type=False).values()
            examples = read_examples_in_batches(db, keys, is_building_type=False)
            features = paper.build_binary_features(paper.read_paper_features(db, keys), paper.BEST_FEATURES)
    fit_functions = {
        "osmq": lambda: TagModel.fit(examples, labels, draw_training_sample(keys, labels, len(keys))),
        "paper's SVM, one C": lambda: paper.SvmRanker(features, labels, 0.3, merge_duplicates=False),
        "paper's SVM, duplicates merged": lambda: paper.SvmRanker(features, labels, 0.3),
    }
    rows = []
    for name, fit_model in fit_functions.items():
        started_at = time.process_time()
        fit_model()
        rows.append({"training": name, "objects": len(keys), "cpu_seconds": time.process_time() - started_at})
    print_table([row | {"times_osmq": row["cpu_seconds"] / rows[0]["cpu_seconds"]} for row in rows])


if __name__ == "__main__":
    main()
