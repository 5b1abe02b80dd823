"""Evaluates the traces stage on injected faults and on the user's labels."""

from collections.abc import Iterator

import numpy as np

from osmq.db import Database, Row
from osmq.errors import InsufficientDataError
from osmq.evaluation.report import Evaluation
from osmq.evaluation.traces import paper
from osmq.evaluation.traces.comparison import SURROUNDING_COLUMNS, EvaluationSample, add_comparison_tables
from osmq.evaluation.traces.fault_injection import Scenario
from osmq.evaluation.traces.paper import MEASURES, VariantGrid
from osmq.evaluation.traces.scenario_runner import WayTags, measure_strict_matches, read_way_tags, run_scenarios
from osmq.evaluation.traces.simulation import ReferenceTrace, simulate_traces
from osmq.learn.boosting import compute_feature_importance
from osmq.learn.cross_validation import predict_out_of_fold
from osmq.stages.traces import labels
from osmq.stages.traces.feature_names import FEATURE_NAMES
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.matching import list_traces
from osmq.stages.traces.model import CauseModel, assign_causes, encode_targets, load_pretrained_arrays
from osmq.stages.traces.reading import read_trace_groups, read_trace_parts

MAX_POINT_COUNT = 150_000
TARGET_KM = 500.0
MAX_REPETITIONS = 12
MIN_SLICE_COUNT = 30
SIMULATED_KM = 200.0


def evaluate_stage(db: Database, grid: VariantGrid | None = None, search: int = 0) -> Evaluation:
    trace_rows = list_traces(db)
    all_slices = run_scenarios(db, _iter_scenarios(db, trace_rows), has_baseline=True)
    slices = [labeled_slice for labeled_slice in all_slices if labeled_slice.is_unambiguous]
    if len(slices) < MIN_SLICE_COUNT:
        raise InsufficientDataError(
            "too little of the traces lies on the map to inject faults under. Load a map of where they are."
        )
    is_real = np.array([not labeled_slice.simulated for labeled_slice in slices])
    is_scored = is_real if is_real.sum() >= MIN_SLICE_COUNT else np.ones_like(is_real)
    source_name = "your traces" if is_scored is is_real else "simulated traces on your map"
    evaluation = Evaluation("traces")
    sample = EvaluationSample.from_slices(slices, is_scored)
    add_comparison_tables(evaluation, "planted", f"faults injected under {source_name}", sample, grid, search)
    evaluation.importances["causes"] = compute_feature_importance([CauseModel.load_pretrained().booster], FEATURE_NAMES)
    evaluation.notes += [
        "The faults are injected, in a copy of the map: ways removed, made one-way, closed or given a parallel way, "
        "and bursts of noise.",
        f"Left out: {len(all_slices) - len(slices):,} of {len(all_slices):,} slices, which did not fit the unchanged "
        "map, or whose fault is too short or too close to another way to make a difference.",
        "osmq's pretrained model is scored. It was trained on simulated rides in "
        f"{', '.join(load_pretrained_arrays()['regions'])}; on those maps, simulated traces are not held out.",
        "The paper's classifiers learn from the other folds of these slices, and folds never split a trace.",
    ]
    label_rows = db.execute_script("evaluation/traces_list_labels")
    if len({label["trace_id"] for label in label_rows}) >= 2 and len(label_rows) >= MIN_SLICE_COUNT:
        add_comparison_tables(
            evaluation, "labelled", "your labels", _build_label_sample(db, trace_rows, label_rows), grid, search
        )
    elif label_rows:
        evaluation.notes.append(
            f"Scoring on labels takes {MIN_SLICE_COUNT} from two or more traces; there are {len(label_rows)}."
        )
    return evaluation


def _iter_scenarios(db: Database, trace_rows: list[Row]) -> Iterator[tuple[Scenario, WayTags]]:
    """Yield scenarios for a sample of `trace_rows`, repeated if small, and for simulated traces if very small."""
    rng = np.random.default_rng(0)
    sorted_rows = sorted(trace_rows, key=lambda trace: trace["trace_id"])
    is_sampled = np.cumsum([0, *(trace["points"] for trace in sorted_rows)]) < MAX_POINT_COUNT
    sampled_ids = {
        trace["trace_id"] for trace, is_in_sample in zip(sorted_rows, is_sampled, strict=False) if is_in_sample
    }
    areas = []
    for group in read_trace_groups(db, [row for row in trace_rows if row["trace_id"] in sampled_ids]):
        matcher = Matcher(group.edges, group.projection, group.mode)
        if len(matcher.edges.way_id):
            parts = read_trace_parts(db, group)
            traces = [
                ReferenceTrace(
                    part.xy, part.seconds, matcher.match_fixes(part.xy, part.seconds).route, part.trace_id, False
                )
                for part in parts
            ]
            areas.append((matcher, traces, read_way_tags(db, matcher.edges.way_id)))
    distance_km = sum(trace.route.bounds[-1] for _, traces, _ in areas for trace in traces) / 1000
    for _ in range(int(np.clip(TARGET_KM / max(distance_km, 1), 1, MAX_REPETITIONS))):
        for matcher, traces, tags in areas:
            yield Scenario.with_injected_faults(matcher, traces, rng), tags
    if areas and (len(sampled_ids) < 2 * paper.FOLD_COUNT or distance_km < MIN_SLICE_COUNT):
        matcher, _, tags = max(areas, key=lambda area: area[0].graph.length.sum())
        for _ in range(MAX_REPETITIONS):
            if simulated := simulate_traces(matcher, SIMULATED_KM / MAX_REPETITIONS, rng):
                yield Scenario.with_injected_faults(matcher, simulated, rng), tags


def _build_label_sample(db: Database, trace_rows: list[Row], label_rows: list[Row]) -> EvaluationSample:
    features, causes = labels.build_training_examples(label_rows)
    targets, groups = encode_targets(causes), np.array([label["trace_id"] for label in label_rows])
    probabilities = predict_out_of_fold(
        paper.assign_trace_folds(groups),
        lambda _, test_mask: CauseModel.fit(features[~test_mask], targets[~test_mask]).predict_proba(
            features[test_mask]
        ),
    )
    predictions = assign_causes(
        probabilities, {name: np.array([label[name] for label in label_rows]) for name in SURROUNDING_COLUMNS}
    )
    trace_groups = read_trace_groups(db, [row for row in trace_rows if row["trace_id"] in groups])
    baselines = measure_strict_matches(db, trace_groups)
    measures = np.array([[baselines[label["slice_id"]][name] for name in MEASURES] for label in label_rows], float)
    indicators = np.array([baselines[label["slice_id"]]["error_indicator"] for label in label_rows], float)
    anomalies = [[cause for cause in row if cause != "ok"] for row in causes]
    return EvaluationSample(anomalies, groups, np.ones(len(groups), bool), predictions, measures, indicators)
