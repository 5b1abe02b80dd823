"""Compares the credibility model with and without a sentence embedding, given 77 labels."""

from dataclasses import replace

import numpy as np
from common import create_argument_parser
from reports_encoders import Encoder
from reports_model import INFORMATIVE, TrainingSet
from reports_quality import TUNING_EVENT_INDICES, build_dataset, load_deployments, read_deployment, read_events
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from osmq.cli.output import print_table
from osmq.evaluation.reports import experiments
from osmq.evaluation.reports.experiments import Dataset
from osmq.ingest.reports.columns import LoadOptions
from osmq.learn.logistic import fit_logistic_regression

LABEL_COUNT = 77
DRAW_COUNT = 5
EMBEDDING_SCALE = 2.5  # That of the model's topics.


def append_features(dataset: Dataset, vectors: np.ndarray) -> Dataset:
    features, column_count = dataset.features, vectors.shape[1]
    extended_features = replace(
        features,
        matrix=sparse.hstack([features.matrix, sparse.csr_array(vectors)], format="csr"),
        hashes=np.append(features.hashes, np.arange(1_000, 1_000 + column_count, dtype=np.uint64)),
        initial_weights=np.append(features.initial_weights, np.zeros(column_count)),
    )
    return replace(dataset, features=extended_features)


def compare_methods(dataset: Dataset, vectors: np.ndarray, offsets: np.ndarray) -> dict[str, float]:
    """Return the mean metrics over random draws of labels. `offsets` are the logits of the embedding's own prior."""
    vectors, labels = EMBEDDING_SCALE * (vectors - vectors.mean(axis=0)), dataset.reports["label"]
    extended_dataset, columns = append_features(dataset, vectors), np.column_stack([vectors, np.ones(len(labels))])
    rows = []
    for draw in range(DRAW_COUNT):
        indices = np.random.default_rng(draw).permutation(experiments.select_examples(dataset.reports))
        training, test = np.split(indices, [LABEL_COUNT])
        logits = offsets + columns @ fit_logistic_regression(columns[training], labels[training], offsets[training])
        linear_probabilities = dataset.predict_proba(training)
        probabilities = {
            "osmq": linear_probabilities,
            "encoder": expit(logits),
            "joint": extended_dataset.predict_proba(training),
            "mean": expit((logits + logit(np.nan_to_num(linear_probabilities, nan=0.5))) / 2),
        }
        metrics = {
            method: experiments.compute_metrics(labels[test], experiments.classify_probabilities(values[test]))
            for method, values in probabilities.items()
        }
        rows.append({f"{method}_{key}": metrics[method][key] for key in ("accuracy", "auc") for method in metrics})
    return experiments.average_rows(rows)


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("encoder", help="a Hugging Face model")
    parser.add_argument("--event", action="append", help="default: the 13 events that osmq was not tuned on")
    parser.add_argument("--pretrain", action="store_true", help="fit a prior on the embeddings of the other events")
    options = parser.parse_args()
    directory, encoder = options.shared / "data/reports/crisislex", Encoder(options.encoder)
    tables = read_events(directory)
    names = options.event or [name for index, name in enumerate(tables) if index not in TUNING_EVENT_INDICES]
    training_set, rows = TrainingSet.from_directory(directory), []
    all_vectors = encoder.embed_texts(training_set.texts) if options.pretrain else None
    load_options = LoadOptions(label="informativeness", credible=INFORMATIVE)
    with load_deployments({name: tables[name] for name in names}, load_options, []) as db:
        for name in names:
            dataset = build_dataset(db, read_deployment(db, name), training_set.fit_prior(excluded_event=name))
            vectors = encoder.embed_texts(list(dataset.reports["description"]))
            offsets = np.zeros(len(vectors))
            if all_vectors is not None:
                mask = training_set.select_training_rows(name)
                prior = LogisticRegression(C=3).fit(all_vectors[mask], training_set.labels[mask] == INFORMATIVE)
                offsets = prior.decision_function(vectors)
            rows.append(compare_methods(dataset, vectors, offsets))
    results = dict(zip(names, rows, strict=True)) | {"mean": experiments.average_rows(rows)}
    print_table([{"event": name, **row} for name, row in results.items()])


if __name__ == "__main__":
    main()
