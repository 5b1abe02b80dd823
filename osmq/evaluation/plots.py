"""Draws an evaluation's confusion matrices, feature importances and calibration curves."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from osmq.evaluation.report import Evaluation

_BLUE = "#0072b2"
_MAX_FEATURE_COUNT = 25


def draw_plots(evaluation: Evaluation, output_directory: Path) -> list[Path]:
    output_directory.mkdir(parents=True, exist_ok=True)
    plot_types: list[tuple[str, Any, dict[str, Any]]] = [
        ("confusion", _draw_confusion_matrix, evaluation.confusions),
        ("importance", _draw_feature_importance, evaluation.importances),
        ("calibration", _draw_calibration_curve, evaluation.calibrations),
    ]
    plot_paths = []
    with rc_context({"text.parse_math": False}):
        for plot_type, draw_plot, data_by_name in plot_types:
            for name, data in data_by_name.items():
                figure = Figure(figsize=(8, 7), layout="constrained")
                axes = figure.subplots()
                axes.set_title(f"{evaluation.stage}, {name}: {plot_type}")
                draw_plot(axes, data)
                plot_paths.append(output_directory / f"{evaluation.stage}-{plot_type}-{name}.png")
                figure.savefig(plot_paths[-1], dpi=110)
    return plot_paths


def _draw_confusion_matrix(axes: Axes, rows: list[dict[str, Any]]) -> None:
    classes = [row["true"] for row in rows]
    counts = np.array([[row[name] for name in classes] for row in rows])
    fractions = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if fractions[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Predicted", ylabel="True (colour: fraction of the row)")


def _draw_feature_importance(axes: Axes, fractions: dict[str, float]) -> None:
    names = list(fractions)[:_MAX_FEATURE_COUNT][::-1]
    axes.barh(names, [fractions[name] for name in names], color=_BLUE)
    axes.set_xlabel("Fraction of the total gain")


def _draw_calibration_curve(axes: Axes, bins: list[dict[str, float]]) -> None:
    axes.plot([0, 1], [0, 1], color="grey", linestyle="--")
    axes.plot([row["predicted"] for row in bins], [row["observed"] for row in bins], "o-", color=_BLUE)
    for row in bins:
        position = row["predicted"], row["observed"]
        axes.annotate(f"{row['count']:,}", position, xytext=(6, -10), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Predicted probability (labels: rows in the bin)", ylabel="Observed frequency")
