"""Evaluates urgency against the rescue and medical categories that volunteers gave to Ushahidi reports."""

import re
from pathlib import Path

import numpy as np
from common import create_argument_parser
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
lazy from reports_encoders import Encoder

from osmq.cli.output import print_table
from osmq.ingest.reports.cleaning import build_rows
from osmq.ingest.reports.columns import LoadOptions, parse_reports
from osmq.ingest.reports.reader import read_report_table
from osmq.stages.reports.text.corpus import join_titles
from osmq.stages.reports.text.urgency import score_urgency

TARGET_CATEGORIES = {
    "rescue": re.compile("people trapped|rescue", re.IGNORECASE),
    "medical": re.compile("medical (assi|evacuation|emergency|equipment)", re.IGNORECASE),
}
BASELINE_KEYWORDS = re.compile(
    "trapped|buried|rubble|rescue|stuck|injur|wound|bleed|dying|medic|doctor|ambulance|hospital|sick", re.IGNORECASE
)
URGENT_EXAMPLES = [
    "People are trapped alive under the rubble, please rescue them",
    "We are stranded and need to be evacuated",
    "Several people are badly injured and need a doctor",
    "Sick people here urgently need medicine and medical care",
]
ROUTINE_EXAMPLES = [
    "We need food, water and tents",
    "The road is blocked and buildings are damaged",
    "An organisation is distributing relief supplies",
    "Thank you, we would like some information",
]


def read_reports(path: Path) -> dict[str, list]:
    options = LoadOptions(day_first=True) if "haiti" in path.name.lower() else LoadOptions()
    return build_rows(parse_reports(read_report_table(path, path.name, options)[0], options).cells)[0]


def standardize_scores(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / scores.std()


def predict_supervised(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return out-of-fold scores from a model of the categories themselves, which shows how predictable they are."""
    return cross_val_predict(LogisticRegression(C=3), features, labels, method="decision_function")


def evaluate_deployment(path: Path, encoders: list[Encoder], step: int) -> list[dict]:
    reports = {name: values[::step] for name, values in read_reports(path).items()}
    texts = join_titles(reports["title"], reports["description"])
    targets = {
        name: np.array([bool(pattern.search(category)) for category in reports["category"]])
        for name, pattern in TARGET_CATEGORIES.items()
    }
    labels = targets["rescue"] | targets["medical"]
    urgency = score_urgency(texts)[0]
    word_features = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    scores = {
        "osmq": urgency,
        "14 keywords": np.array([len({*BASELINE_KEYWORDS.findall(text.lower())}) for text in texts]),
        "TF-IDF, trained on the categories": predict_supervised(word_features, labels),
    }
    for encoder in encoders:
        vectors, name = encoder.embed_texts(texts), Path(encoder.name).name
        urgent, routine = (encoder.embed_texts(examples).mean(0) for examples in (URGENT_EXAMPLES, ROUTINE_EXAMPLES))
        scores[name] = vectors @ (urgent - routine)
        scores[f"osmq + {name}"] = standardize_scores(logit(urgency)) + standardize_scores(scores[name]) / 2
        scores[f"{name}, trained on the categories"] = predict_supervised(vectors, labels)
    print(
        f"\n{path.name}: {len(texts)} reports, {targets['rescue'].sum()} rescue, {targets['medical'].sum()} medical; "
        f"urgent: {np.mean(urgency >= 0.5):.2f} of all, {np.mean(urgency[labels] >= 0.5):.2f} of these"
    )
    rows = []
    for method, values in scores.items():
        top_indices = np.argsort(-values, kind="stable")[:100]
        row = {"method": method, "auc": roc_auc_score(labels, values), "in_first_100": int(labels[top_indices].sum())}
        for name, is_target in targets.items():
            # The other target's reports are neither positive nor negative.
            row[f"{name}_auc"] = roc_auc_score(is_target[is_target | ~labels], values[is_target | ~labels])
        rows.append(row | {"rescue_in_first_100": int(targets["rescue"][top_indices].sum())})
    return rows


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--haiti", type=Path, help="Haiti.csv, the Ushahidi export of 2010")
    parser.add_argument("--encoder", action="append", default=[], help="a Hugging Face model to compare")
    parser.add_argument("--step", type=int, default=1, help="use every Nth report of Haiti, for a slow encoder")
    options = parser.parse_args()
    encoders = [Encoder(name) for name in options.encoder]
    print_table(evaluate_deployment(options.shared / "data/reports/ushahidi/nepal-2015-v2.csv", encoders, 1))
    if options.haiti:
        print_table(evaluate_deployment(options.haiti, encoders, options.step))


if __name__ == "__main__":
    main()
