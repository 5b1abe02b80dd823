"""Evaluates the crowd-report model and the paper's filter on CrisisLex, the Nepal deployment and PHEME."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path

import numpy as np
from common import create_argument_parser, create_temporary_database
from reports_model import FILE_SUFFIX, INFORMATIVE, NOT_APPLICABLE, TrainingSet

from osmq.cli.output import print_table
from osmq.db import Columns, Database, connect
from osmq.db.tables import reports as tables
from osmq.evaluation.reports import experiments
from osmq.evaluation.reports.experiments import Dataset
from osmq.ingest import gazetteer
from osmq.ingest.reports.columns import EXPECTED_COLUMNS, LoadOptions, parse_reports
from osmq.ingest.reports.store import store_reports
from osmq.ingest.tabular import Table, read_table
from osmq.stages.reports import deployments, model
from osmq.stages.reports.feature_builder import FeatureBuilder
from osmq.stages.reports.features import compute_features
from osmq.stages.reports.prior import Prior, load_pretrained_model

DRAW_COUNT = 30
QUEENSLAND = "2013_Queensland_floods"
# The hyperparameters were chosen on these events, by index in name order, and on Nepal's reports with an even hash.
TUNING_EVENT_INDICES = (0, 2, 4, 6, 8, 10, 12, 16, 18, 20)
# Nepal's moderators added these to reports and categories after their verdict, so they leak the label.
MODERATION_TEXT = re.compile(r"verif|follow.?up report|last comment|recommend\w*:? ?new report", re.IGNORECASE)
MODERATION_CATEGORIES = re.compile(
    r"(Accurate to|Structuring|Categorize|Geolocation|Approv|Tasking|Trusted|Actionable|Filtering|Conflicting)[^,]*"
)


@contextmanager
def load_deployments(files: dict[str, Table], options: LoadOptions, gazetteer_paths: list[Path]) -> Iterator[Database]:
    with create_temporary_database() as url, connect(url) as db, db.acquire_write_lock():
        gazetteer.load_files(db, gazetteer_paths)
        for name, table in files.items():
            store_reports(db, parse_reports(table, options), name)
        compute_features(db, {"reports"})
        yield db


def read_deployment(db: Database, name: str) -> Columns:
    report_ids = deployments.read_report_ids(db, name)
    return deployments.read_reports(db, report_ids) | db.read_columns(tables.reports, report_ids, ["source_id"])


def build_dataset(db: Database, reports: Columns, prior: Prior) -> Dataset:
    return Dataset(db, reports, FeatureBuilder.fit(reports, prior).build_features(reports, prior))


def filter_rows(table: Table, mask: list[bool]) -> Table:
    return Table(table.name, table.header, [list(compress(cells, mask)) for cells in table.columns])


def print_results(title: str, rows: list[dict]) -> None:
    print(f"\n{title}")
    print_table(rows)


def print_few_label_results(name: str, dataset: Dataset) -> None:
    indices = experiments.select_examples(dataset.reports)
    rows = experiments.evaluate_few_labels(dataset, indices, DRAW_COUNT)
    print_results(f"{name}: the paper's four tests, mean of {DRAW_COUNT} draws", rows)
    curves = experiments.compute_learning_curves(dataset, indices, DRAW_COUNT)
    print_results(f"{name}: accuracy by selection strategy", experiments.summarize_curves(curves))


def read_events(directory: Path) -> dict[str, Table]:
    files = {}
    for path in sorted(directory.glob(f"*{FILE_SUFFIX}")):
        table = read_table(path, EXPECTED_COLUMNS)
        mask = [label != NOT_APPLICABLE for label in table.require_column("label", ["informativeness"])]
        files[path.name.removesuffix(FILE_SUFFIX)] = filter_rows(table, mask)
    return files


def evaluate_crisislex(directory: Path) -> None:
    files, results = read_events(directory / "crisislex"), []
    training_set = TrainingSet.from_directory(directory / "crisislex")
    options = LoadOptions(label="informativeness", credible=INFORMATIVE)
    with load_deployments(files, options, sorted(directory.glob("gazetteer/*QLD.txt"))) as db:
        all_groups = db.read_columns(tables.report_groups)["similar_group"]
        for name in files:
            reports = read_deployment(db, name)
            dataset = build_dataset(db, reports, training_set.fit_prior(excluded_event=name))
            indices = experiments.select_examples(reports)
            training_ids = np.setdiff1d(all_groups, reports["similar_group"])
            prediction = experiments.predict_naive_bayes(db, training_ids, reports["report_id"][indices], forced=False)
            metrics = {
                "osmq": experiments.evaluate_prior(dataset, indices),
                "paper": experiments.compute_metrics(reports["label"][indices], prediction),
            }
            is_unscored = np.isnan(model.compute_prior_probabilities(dataset.features.prior_scores)[indices])
            row = {f"{method}_{key}": metrics[method][key] for key in ("auc", "accuracy") for method in metrics}
            results.append(row | {"unscored": is_unscored.mean()})
            if name == QUEENSLAND:
                print_few_label_results(name, dataset)
    held_out_results = [row for index, row in enumerate(results) if index not in TUNING_EVENT_INDICES]
    rows = dict(zip(files, results, strict=True)) | {
        "mean of all": experiments.average_rows(results),
        f"mean of the {len(held_out_results)} not tuned on": experiments.average_rows(held_out_results),
    }
    print_results("CrisisLex: one event left out, no labels", [{"event": name, **row} for name, row in rows.items()])


def evaluate_nepal(directory: Path) -> None:
    table = read_table(directory / "ushahidi" / "nepal-2015-v2.csv", EXPECTED_COLUMNS)
    categories, titles, texts = (
        table.require_column(name, [name]) for name in ("category", "incident title", "description")
    )
    categories[:] = [MODERATION_CATEGORIES.sub("", cell) for cell in categories]
    table = filter_rows(table, [not MODERATION_TEXT.search(" ".join(row)) for row in zip(titles, texts, strict=True)])
    options = LoadOptions(label="verified", credible="YES")
    with load_deployments({"nepal": table}, options, sorted(directory.glob("gazetteer/*NP.txt"))) as db:
        reports = read_deployment(db, "nepal")
        dataset, indices = build_dataset(db, reports, load_pretrained_model()), experiments.select_examples(reports)
        is_held_out = np.array([zlib.crc32(source_id.encode()) % 2 == 1 for source_id in dataset.reports["source_id"]])
        held_out_indices = indices[is_held_out[indices]]
        print_results("Nepal: no labels", [experiments.evaluate_prior(dataset, indices)])
        for title, subset in {
            "near-duplicates count once": indices,
            "every report, near-duplicates in one fold": np.arange(len(is_held_out)),
            "only the half not tuned on": held_out_indices,
        }.items():
            print_results(f"Nepal: five folds, {title}", experiments.run_cross_validation(dataset, subset)[0])
        rows = experiments.evaluate_few_labels(dataset, held_out_indices, DRAW_COUNT, [77])
        print_results("Nepal: only the half not tuned on", rows)
        print_few_label_results("Nepal", dataset)


def evaluate_pheme(directory: Path) -> None:
    table = read_table(directory / "pheme-rumours.csv", EXPECTED_COLUMNS)
    table = filter_rows(table, [label in ("true", "false") for label in table.require_column("label", ["veracity"])])
    events_by_id = dict(zip(*(table.require_column(name, [name]) for name in ("tweet id", "event")), strict=True))
    with load_deployments({"pheme": table}, LoadOptions(label="veracity"), []) as db:
        reports = read_deployment(db, "pheme")
        dataset, indices = build_dataset(db, reports, load_pretrained_model()), experiments.select_examples(reports)
        events = np.array([events_by_id[source_id] for source_id in dataset.reports["source_id"][indices]])
        results = []
        for event in np.unique(events):
            labels = reports["label"][indices[events == event]]
            if np.bincount(labels.astype(int), minlength=2).min() >= 5:
                predictions = dataset.predict_all_methods(indices[events != event], indices[events == event])
                metrics = (experiments.compute_metrics(labels, prediction) for prediction in predictions.swapaxes(0, 1))
                results.append(
                    {f"{name}_auc": row["auc"] for name, row in zip(experiments.METHODS, metrics, strict=True)}
                )
    rows = [{"events": len(results), **experiments.average_rows(results)}]
    print_results("PHEME, true or false: one event left out", rows)


def main() -> None:
    benchmarks = {"crisislex": evaluate_crisislex, "nepal": evaluate_nepal, "pheme": evaluate_pheme}
    parser = create_argument_parser(__doc__)
    parser.add_argument("--only", choices=benchmarks)
    options = parser.parse_args()
    for name, evaluate in benchmarks.items():
        if options.only in (None, name):
            evaluate(options.shared / "data" / "reports")


if __name__ == "__main__":
    main()
