"""The pretrained calibration of the findings' confidence, which benchmarks/tags_confidence.py builds."""

import json

from osmq.learn.store import get_pretrained_path

FILE_NAME = "agreement_rates.json"


def load_agreement_rates() -> dict[str, float]:
    """Return, by evidence type, the rate at which mappers who edited a flagged object made the proposed change."""
    return json.loads(get_pretrained_path("tags", FILE_NAME).read_bytes())["rates"]
