"""Runs a refresh or an evaluation in a subprocess, so that the server keeps responding."""

import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, replace
from typing import IO, Literal

from osmq import paths

type JobAction = Literal["refresh", "evaluate"]


@dataclass(frozen=True)
class Job:
    action: JobAction
    stage: str
    state: Literal["running", "done", "failed", "cancelled"]
    # While the job runs, its latest line of progress; then its summary or error.
    message: str = ""


class JobRunner:
    """Runs one job at a time."""

    def __init__(self, database_url: str) -> None:
        self.latest_job: Job | None = None
        self._database_url = database_url
        self._process: subprocess.Popen[str] | None = None
        self._monitor_thread: threading.Thread | None = None
        self._is_cancelled = False
        self._lock = threading.Lock()

    def start_job(self, action: JobAction, stage: str) -> Job | None:
        """Return the new job, or None if another is still running."""
        with self._lock:
            if self.latest_job and self.latest_job.state == "running":
                return None
            module_arguments = ["osmq", "refresh"] if action == "refresh" else ["osmq.evaluation.store"]
            # A second pipe could fill up while the monitor thread, which closes this file, reads the first.
            stdout_file = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
            self._is_cancelled = False
            self._process = subprocess.Popen(
                [sys.executable, "-m", *module_arguments, stage],
                cwd=paths.PACKAGE_DIRECTORY.parent,
                # The URL contains a password, and other users can read a command line.
                env={**os.environ, "OSMQ_DB": self._database_url, "PYTHONIOENCODING": "utf-8"},
                encoding="utf-8",
                stdin=subprocess.DEVNULL,
                stdout=stdout_file,
                stderr=subprocess.PIPE,
            )
            self.latest_job = job = Job(action, stage, "running")
            self._monitor_thread = threading.Thread(target=self._monitor_job, args=(job, self._process, stdout_file))
            self._monitor_thread.start()
            return job

    def terminate_job(self) -> None:
        """Terminate the running job, whose transaction then rolls back."""
        if self._process and self._monitor_thread:
            self._is_cancelled = True
            self._process.terminate()
            self._monitor_thread.join()

    def _monitor_job(self, job: Job, process: subprocess.Popen[str], stdout_file: IO[str]) -> None:
        last_line = ""
        with stdout_file:
            with process:
                for last_line in filter(None, map(str.strip, process.stderr or ())):
                    self.latest_job = replace(job, message=last_line)
            stdout_file.seek(0)
            summary = " ".join(stdout_file.read().removeprefix(job.stage).split())
        if not process.returncode:
            self.latest_job = replace(job, state="done", message=summary)
        elif self._is_cancelled:
            self.latest_job = replace(job, state="cancelled")
        else:
            self.latest_job = replace(job, state="failed", message=summary or last_line.removeprefix("error: "))
