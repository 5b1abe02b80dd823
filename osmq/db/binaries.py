"""Locates the PostgreSQL binaries, and installs them with PostGIS on first use."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

lazy from filelock import FileLock

from osmq import paths
from osmq.errors import OsmqError
from osmq.progress import show_progress

_PACKAGES = ("postgresql=18", "postgis=3.6")
_PREFIX_NAME = "postgresql-18"
# The values of platform.system() and platform.machine() for which conda-forge builds PostGIS.
_SUPPORTED_PLATFORMS = {("Linux", "x86_64"), ("Darwin", "x86_64"), ("Darwin", "arm64")}
_ALTERNATIVES = "Use Docker Compose, or your own PostgreSQL 15+ with PostGIS 3.3+: osmq --db URL ..."


def get_binary_path(name: str) -> Path:
    prefix = _get_prefix()
    marker_file = prefix / "installed"
    if not marker_file.exists():
        if (platform.system(), platform.machine()) not in _SUPPORTED_PLATFORMS:
            raise OsmqError(
                f"conda-forge has no PostGIS for {platform.system()} on {platform.machine()}, "
                f"so the embedded server is not available. {_ALTERNATIVES}"
            )
        with FileLock(f"{prefix}.lock"):
            if not marker_file.exists():
                _install_binaries(prefix)
                marker_file.touch()
    return prefix / "bin" / name


def _get_prefix() -> Path:
    home = paths.get_home_directory()
    if not paths.is_root():
        return home / _PREFIX_NAME
    # The unprivileged user that runs the server needs search permission on every parent directory.
    if not all(directory.stat().st_mode & 0o001 for directory in (home, *home.parents) if directory.exists()):
        home = paths.SYSTEM_HOME_DIRECTORY
    home.mkdir(parents=True, exist_ok=True)
    if home == paths.SYSTEM_HOME_DIRECTORY:
        home.chmod(0o755)
    return home / _PREFIX_NAME


def _install_binaries(prefix: Path) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    # A subprocess, so that the installer's threads and umask do not affect this process.
    command = [sys.executable, "-P", "-m", "osmq.db.conda", str(prefix), *_PACKAGES]
    with show_progress("Installing PostgreSQL and PostGIS from conda-forge (once; about 100 MB)"):
        result = subprocess.run(command, capture_output=True, text=True, umask=0o022)
    if result.returncode:
        raise OsmqError(
            f"could not install PostgreSQL from conda-forge: {result.stderr.strip()}\n"
            f"Check the network connection. {_ALTERNATIVES}"
        )
