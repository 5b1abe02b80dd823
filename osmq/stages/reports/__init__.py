"""Groups crowd reports into incidents, and ranks them by urgency, then by informativeness or credibility."""

from osmq.stages import Stage, StageModules
lazy from osmq.stages.reports import features, labels, scoring, training

STAGE = Stage(
    name="reports",
    required_inputs={"reports": "needs crowd reports: osmq run REPORTS.csv"},
    optional_inputs=("map", "gazetteer", "reports.labels"),
    load_modules=lambda: StageModules(features, training, scoring),
    store_labels=lambda db, labels_by_id: labels.store_labels(db, labels_by_id),
    label_choices={"credible": "Credible", "unreliable": "Unreliable"},
)
