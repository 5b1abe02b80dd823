"""Trains the pretrained model osmq/stages/etymology/data/model.npz on the labeled cities."""

import numpy as np
from common import create_argument_parser
from etymology_cities import load_city_dataset

from osmq.learn.store import serialize_arrays
from osmq.stages.etymology.model import PRETRAINED_MODEL_PATH, PretrainedModel

if __name__ == "__main__":
    with load_city_dataset(create_argument_parser(__doc__).parse_args().shared) as dataset:
        candidates, labels, city_indices = dataset.select_training_data(dataset.read_candidates())
        city_names = np.array(dataset.scored_cities)
        model = PretrainedModel.fit(candidates, labels, city_indices, city_names, dataset.compute_city_bounds())
    byte_count = PRETRAINED_MODEL_PATH.write_bytes(serialize_arrays(model.to_arrays()))
    print(f"Wrote {byte_count // 1000} kB, from {len(labels):,} candidates in {len(city_names)} cities")
