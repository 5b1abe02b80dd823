"""A Dask scheduler and its workers, as processes on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

from osmq import paths


@contextmanager
def run_dask_process(*arguments):
    environment = os.environ | {"PYTHONPATH": str(paths.PACKAGE_DIRECTORY.parent)}
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host=127.0.0.1", "--no-dashboard"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def run_scheduler(directory):
    """Yield the scheduler's address, and a function that starts a worker process."""
    file = directory / "scheduler.json"
    with run_dask_process(
        "scheduler", "--port=0", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={file}"
    ) as process:
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        options = "--nthreads=1", "--no-nanny", "--dashboard-address=127.0.0.1:0"
        yield address, partial(run_dask_process, "worker", address, *options)
