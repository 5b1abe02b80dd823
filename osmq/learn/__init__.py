"""Cross-validation, boosting, logistic regression, calibration, sampling and the model store, for all stages."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version


def get_library_versions() -> dict[str, str]:
    """Return the versions of the learning libraries, without importing them."""
    versions = {}
    for name in ("xgboost", "xgboost-cpu", "scikit-learn", "numpy"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
