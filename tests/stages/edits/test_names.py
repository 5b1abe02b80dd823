import math

from osmq.stages.edits.names import NameModel

NAMES = [f"{name} {suffix}" for name in ("Mill", "Church", "Station", "Park") for suffix in ("Street", "Road", "Lane")]


def test_compute_surprisal_is_high_for_junk_that_is_on_the_map():
    model = NameModel([*NAMES, "qzxjkw"])

    assert model.compute_surprisal("qzxjkw") > model.compute_surprisal("Park Mill Road") + 2


def test_compute_surprisal_is_nan_without_names():
    assert math.isnan(NameModel([]).compute_surprisal("Mill Lane"))
