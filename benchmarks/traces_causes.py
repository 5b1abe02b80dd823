"""Anomalies and causes on real traces that neither training nor tuning saw, with faults injected in their maps."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from common import create_argument_parser
from traces_data import TraceRecord, iter_record_networks, list_kubicka_records, list_other_records

from osmq.cli.output import print_table
from osmq.db.connection import connect_to_embedded_server
from osmq.evaluation import metrics
from osmq.evaluation.report import Evaluation
from osmq.evaluation.traces.comparison import EvaluationSample, add_comparison_tables, predict_pretrained
from osmq.evaluation.traces.fault_injection import Scenario
from osmq.evaluation.traces.paper import VariantGrid
from osmq.evaluation.traces.scenario_runner import LabeledSlice, WayTags, run_scenarios
from osmq.evaluation.traces.simulation import ReferenceTrace
from osmq.stages.traces.hmm.graph import Edges, LocalProjection, compute_cumulative_distance, interpolate_points
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.hmm.viterbi import Costs
from osmq.stages.traces.model import compute_unsound_bits
from osmq.stages.traces.series import find_true_runs

EXACT_COSTS = Costs(noise_m=1.0, off_network_m=5.0)
MAX_ROUTE_DISTANCE_M = 2.0
# Rides and runs are few, so each is used several times, with different faults.
REPETITIONS = {"car": 1, "bike": 8, "foot": 8}


def extract_permitted_lines(matcher: Matcher, published_route: np.ndarray) -> list[np.ndarray]:
    """Return `published_route` without the segments on which it violates the map's restrictions."""
    distances = compute_cumulative_distance(published_route)
    xy = interpolate_points(published_route, distances, np.append(np.arange(0, distances[-1], 12.5), distances[-1]))
    route = matcher.match_fixes(xy, np.full(len(xy), np.nan), EXACT_COSTS).route
    is_permitted = np.append(matcher.graph.violation, 1)[route.legs["arc"]] == 0
    return [
        line
        for low, high in find_true_runs(is_permitted)
        for line in route.clip_lines(route.bounds[low], route.bounds[high])
    ]


def iter_scenarios(
    networks: Iterable[tuple[TraceRecord, Edges, WayTags]], seed: int, injects_faults: bool = True
) -> Iterator[tuple[Scenario, WayTags]]:
    rng = np.random.default_rng(seed)
    for group, (record, edges, tags) in enumerate(networks):
        matcher, truth = Matcher(edges, record.create_projection(), record.mode), record.read_true_route()
        reference = (
            None if truth is None else extract_permitted_lines(matcher, matcher.projection.project_points(truth))
        )
        fixes = [(matcher.projection.project_points(part), part[:, 2].copy()) for part in record.read_parts()]
        traces = [ReferenceTrace(*part, matcher.match_fixes(*part).route, group, False, reference) for part in fixes]
        for _ in range(REPETITIONS[record.mode] if injects_faults else 1):
            yield (
                Scenario.with_injected_faults(matcher, traces, rng) if injects_faults else Scenario(matcher, traces),
                tags,
            )


def compute_subset_metrics(name: str, slices: list[LabeledSlice], cause_lists: list[list[str]]) -> dict[str, object]:
    predicted = predict_pretrained(slices)["cause"].astype(str)
    truth = np.array([row[0] if row else "ok" for row in cause_lists])
    has_single_cause = np.array([len(row) <= 1 for row in cause_lists])
    causes = metrics.compute_classification_metrics(truth[has_single_cause], predicted[has_single_cause])
    return {
        "slices": name,
        "count": len(slices),
        "anomaly_f1": metrics.compute_binary_metrics(truth != "ok", predicted != "ok")["f1"],
        "clean_flagged": float(np.mean(predicted[truth == "ok"] != "ok")),
        "accuracy": causes["accuracy"],
        "macro_f1": causes["macro_f1"],
    }


def print_fault_report(slices: list[LabeledSlice], grid: VariantGrid | None = None, search: int = 0) -> None:
    unambiguous_slices = [labeled_slice for labeled_slice in slices if labeled_slice.is_unambiguous]
    evaluation = Evaluation("traces")
    add_comparison_tables(
        evaluation, "planted", "injected faults", EvaluationSample.from_slices(unambiguous_slices), grid, search
    )
    evaluation.add_table("confusion", "osmq's causes", evaluation.confusions["planted"])
    by_mode = {
        mode: [labeled_slice for labeled_slice in unambiguous_slices if labeled_slice.mode == mode]
        for mode in REPETITIONS
    }
    rows = [
        compute_subset_metrics(mode, subset, [labeled_slice.label.causes for labeled_slice in subset])
        for mode, subset in by_mode.items()
        if subset
    ]
    well_fitting_slices = [
        labeled_slice
        for labeled_slice in slices
        if labeled_slice.is_unambiguous or not labeled_slice.label.has_poor_fit
    ]
    rows.append(
        compute_subset_metrics(
            "with minor faults",
            well_fitting_slices,
            [labeled_slice.label.causes or labeled_slice.label.minor_faults for labeled_slice in well_fitting_slices],
        )
    )
    evaluation.add_table(
        "subsets", f"osmq by mode; {len(slices) - len(well_fitting_slices)} slices fit badly to begin with", rows
    )
    for table in evaluation.tables:
        print(f"\n{table.title}")
        print_table(table.rows[:10])


def print_usage_report(slices: list[LabeledSlice]) -> None:
    """Print how much of the distance on passed edges counts, and how much of it is on the true route."""
    slices = [labeled_slice for labeled_slice in slices if labeled_slice.is_unambiguous]
    slice_evidence = np.array([labeled_slice.results["slice_evidence"] for labeled_slice in slices])
    distances_m: Counter[tuple[str, bool]] = Counter()
    for labeled_slice, bits in zip(
        slices, compute_unsound_bits(predict_pretrained(slices), slice_evidence), strict=True
    ):
        results = labeled_slice.results
        if not results["edge_lines"] or len(labeled_slice.true_route) < 2:
            continue
        project_points = LocalProjection(*labeled_slice.true_route[0]).project_points
        true_line = shapely.linestrings(project_points(labeled_slice.true_route))
        midpoints = shapely.line_interpolate_point(
            shapely.transform(results["edge_lines"], project_points), 0.5, normalized=True
        )
        is_true = shapely.dwithin(true_line, midpoints, MAX_ROUTE_DISTANCE_M)
        # The true route ends with the slice, so an edge that spans its boundary cannot be checked.
        for evidence, distance_m, is_on_route in list(
            zip(results["evidence"], results["distances_m"], is_true, strict=True)
        )[1:-1]:
            status = "excluded" if evidence & bits else "counted, anomalous slice" if bits else "counted, ok slice"
            distances_m[status, bool(is_on_route)] += float(distance_m)
    print("\nThe edges of the matches")
    print_table(
        [
            {"edges": status, "km": total_m / 1000, "on_true_route": distances_m[status, True] / total_m}
            for status in sorted({status for status, _ in distances_m})
            for total_m in [distances_m[status, True] + distances_m[status, False]]
        ]
    )


def print_clean_report(slices: list[LabeledSlice]) -> None:
    predicted = predict_pretrained(slices)["cause"]
    is_clean = np.array([labeled_slice.is_unambiguous for labeled_slice in slices])
    for name, subset in (("all", predicted), ("clean", predicted[is_clean])):
        print(
            f"Nothing injected, {name}: {np.mean(subset != 'ok'):.1%} of {len(subset):,} flagged", dict(Counter(subset))
        )


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--grid", action="store_true", help="also the best ten of the paper's variants")
    parser.add_argument("--tuning", action="store_true", help="the records on which settings were chosen instead")
    options = parser.parse_args()
    records = [
        record
        for record in list_kubicka_records(options.shared) + list_other_records(options.shared)
        if record.for_tuning == options.tuning
    ]
    networks = list(iter_record_networks(records))
    with connect_to_embedded_server() as server:
        injected_slices = run_scenarios(server, iter_scenarios(networks, 0), has_baseline=True)
        print_fault_report(injected_slices, VariantGrid.from_options(None, None, None, None) if options.grid else None)
        print_usage_report(injected_slices)
        print_clean_report(run_scenarios(server, iter_scenarios(networks, 0, injects_faults=False)))
