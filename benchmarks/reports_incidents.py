"""Evaluates incidents on model-labelled pairs of CrisisLex tweets, which have no point and no date."""

import tomllib
from pathlib import Path

import numpy as np
from common import create_argument_parser
from reports_model import FILE_SUFFIX
from reports_quality import load_deployments
from sklearn.metrics import roc_auc_score
lazy from reports_encoders import Encoder

from osmq.cli.output import print_table
from osmq.db import Columns
from osmq.db.tables import reports as tables
from osmq.ingest.reports.columns import EXPECTED_COLUMNS, LoadOptions
from osmq.ingest.tabular import read_table
from osmq.stages.reports import deployments
from osmq.stages.reports.clustering import ReportTerms

PAIRS_PATH = Path(__file__).with_suffix(".toml")


def load_events(directory: Path, names: list[str]) -> dict[str, Columns]:
    files = {name: read_table(directory / f"{name}{FILE_SUFFIX}", EXPECTED_COLUMNS) for name in names}
    events = {}
    with load_deployments(files, LoadOptions(), []) as db:
        for name in names:
            ids = deployments.read_report_ids(db, name)
            events[name] = db.read_columns(tables.reports, ids, ["source_id", "description"])
            events[name] |= db.read_columns(tables.report_incidents, ids) | db.read_columns(tables.report_groups, ids)
    return events


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--encoder", action="append", default=[], help="a Hugging Face model to compare")
    options = parser.parse_args()
    encoders = [Encoder(name) for name in options.encoder]
    pairs_by_event = tomllib.loads(PAIRS_PATH.read_text())
    labels, is_merged, similarities = [], [], {name: [] for name in ("TF-IDF", *options.encoder)}
    for name, reports in load_events(options.shared / "data/reports/crisislex", list(pairs_by_event)).items():
        same_pairs, other_pairs = pairs_by_event[name]["same"], pairs_by_event[name]["different"]
        indices = {int(source_id): index for index, source_id in enumerate(reports["source_id"])}
        left, right = np.array([[indices[tweet_id] for tweet_id in pair] for pair in same_pairs + other_pairs]).T
        labels += [True] * len(same_pairs) + [False] * len(other_pairs)
        is_merged += list(reports["incident_id"][left] == reports["incident_id"][right])
        texts = list(reports["description"])
        weights = ReportTerms.from_texts(texts).weights
        similarities["TF-IDF"] += list(weights[left].multiply(weights[right]).sum(axis=1))
        for encoder in encoders:
            vectors = encoder.embed_texts(texts)
            similarities[encoder.name] += list((vectors[left] * vectors[right]).sum(axis=1))
    correct_count = np.logical_and(labels, is_merged).sum()
    print(
        f"{len(labels)} pairs, {sum(labels)} of one incident. osmq merges {sum(is_merged)}, {correct_count} correctly."
    )
    print_table([{"similarity": name, "auc": roc_auc_score(labels, values)} for name, values in similarities.items()])


if __name__ == "__main__":
    main()
