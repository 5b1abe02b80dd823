"""Creates the embedded server's data directory, and runs PostgreSQL's binaries on it as its owner."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
lazy import pwd

from osmq import paths
from osmq.db.binaries import get_binary_path
from osmq.errors import OsmqError

DATA_DIRECTORY_NAME = "data"


def initialize_cluster(cluster_directory: Path, user: str, password: str) -> None:
    cluster_directory.mkdir(0o700, exist_ok=True)
    if paths.is_root():
        accounts = {account.pw_name: account for account in pwd.getpwall()}
        account = accounts.get("osmq") or accounts["nobody"]
        os.chown(cluster_directory, account.pw_uid, account.pw_gid)
    # The directory is renamed when it is complete, so that an interrupted initdb leaves no data directory.
    temporary_directory = cluster_directory / "unfinished"
    shutil.rmtree(temporary_directory, ignore_errors=True)
    password_file = cluster_directory / "password"
    password_file.write_text(password)
    password_file.chmod(0o644)
    # The builtin provider has C.UTF-8 on every platform; the C library of macOS before version 15 does not.
    locale = "--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"
    ctype = "--lc-ctype=en_US.UTF-8" if sys.platform == "darwin" else "--lc-ctype=C.UTF-8"
    authentication = f"--username={user}", "--auth=scram-sha-256", "--pwfile=password"
    run_binary(cluster_directory, "initdb", *locale, ctype, *authentication, data_name=temporary_directory.name)
    password_file.unlink()
    temporary_directory.rename(cluster_directory / DATA_DIRECTORY_NAME)


def run_binary(cluster_directory: Path, name: str, *arguments: str, data_name: str = DATA_DIRECTORY_NAME) -> None:
    binary_path = get_binary_path(name)
    with _get_owner_options(cluster_directory) as (cluster_path, options):
        result = subprocess.run(
            [binary_path, f"--pgdata={cluster_path}/{data_name}", *arguments],
            cwd=cluster_directory,
            env={"PATH": os.defpath, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,
            **options,
        )
    if result.returncode:
        log_file = cluster_directory / "server.log"
        last_lines = log_file.read_text(errors="replace").splitlines()[-5:] if log_file.exists() else []
        raise OsmqError("\n".join([f"{name} failed in {cluster_directory}: {result.stderr.strip()}", *last_lines]))


@contextmanager
def _get_owner_options(cluster_directory: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the path by which the owner reaches `cluster_directory`, and the subprocess options to run as the owner."""
    if not paths.is_root():
        yield str(cluster_directory), {}
        return
    owner = cluster_directory.stat()
    # An open descriptor gives the owner access even below a directory that only root can search.
    descriptor = os.open(cluster_directory, os.O_RDONLY)
    try:
        path = f"/proc/self/fd/{descriptor}" if sys.platform == "linux" else str(cluster_directory)
        yield path, {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": [], "pass_fds": [descriptor]}
    finally:
        os.close(descriptor)
