"""The directories of osmq's resources and data."""

import os
from pathlib import Path

import platformdirs

PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel has sql/ and migrations/ inside the package; a checkout has them beside it.
_RESOURCE_DIRECTORY = PACKAGE_DIRECTORY if (PACKAGE_DIRECTORY / "sql").is_dir() else PACKAGE_DIRECTORY.parent
SQL_DIRECTORY = _RESOURCE_DIRECTORY / "sql"
MIGRATIONS_DIRECTORY = _RESOURCE_DIRECTORY / "migrations"
SYSTEM_HOME_DIRECTORY = Path("/var/lib/osmq")


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def get_home_directory() -> Path:
    """Return the directory of the embedded server, its data and the downloads."""
    if configured_path := os.environ.get("OSMQ_HOME"):
        return Path(configured_path).expanduser().resolve()
    # The server cannot run as root, and no other user can read root's home directory.
    return SYSTEM_HOME_DIRECTORY if is_root() else platformdirs.user_data_path("osmq", appauthor=False)
