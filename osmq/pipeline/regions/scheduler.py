"""Assigns regions to workers, retries the failed ones, and collects each result when it arrives."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from osmq.db import Database
from osmq.errors import OsmqError, format_error, is_debug_enabled
from osmq.pipeline.regions import collection
from osmq.pipeline.regions.region_list import Region
from osmq.pipeline.regions.transfer import OutOfSyncError, RegionResult
from osmq.pipeline.regions.workers import Server, WorkerPool
from osmq.pipeline.runner import record_run
from osmq.progress import log_message

RETRY_DELAY_SECONDS = 10.0
_POLL_INTERVAL_SECONDS = 0.2
# Dask waits forever for a result that was lost with its worker.
_TRANSFER_TIMEOUT_SECONDS = 900


@dataclass(eq=False)
class _Job:
    region: Region
    # The server that has the region's database, or None if any may take it.
    server_id: str | None
    includes_findings: bool = False
    # The server of each failed attempt.
    failed_server_ids: list[str] = field(default_factory=list)
    earliest_start: float = 0
    # Since when no worker has been present that can take the job.
    orphaned_at: float | None = None


@dataclass
class RegionScheduler:
    """`worker_timeout` is how many seconds a region waits for its server's return, or for any worker."""

    db: Database
    pool: WorkerPool
    retry_count: int
    worker_timeout: float
    # Called once per region, with its name and its error or None.
    on_completion: Callable[[str, str | None], None]
    _pending_jobs: list[_Job] = field(default_factory=list, init=False)
    _running_jobs: dict[str, tuple[_Job, Server, Future[RegionResult]]] = field(default_factory=dict, init=False)
    _errors: dict[str, str] = field(default_factory=dict, init=False)

    def run_regions(self, regions: Sequence[Region]) -> dict[str, str]:
        """Return the error of each region whose last attempt failed. Those keep their earlier findings."""
        with self.db.acquire_write_lock():
            started_at = self.db.call_function("pg_catalog.clock_timestamp")
            collection.register_regions(self.db, regions)
            self._pending_jobs = [_Job(region, collection.get_server_id(self.db, region.name)) for region in regions]
            while self._pending_jobs or self._running_jobs:
                workers = self.pool.list_workers()
                self._release_orphaned_jobs(workers)
                self._start_jobs(workers)
                if not self._finish_jobs(workers):
                    time.sleep(_POLL_INTERVAL_SECONDS)
            record_run(self.db, started_at, [f"{name}: {error}" for name, error in self._errors.items()])
        return self._errors

    def _release_orphaned_jobs(self, workers: dict[str, Server]) -> None:
        server_ids, now = {server.server_id for server in workers.values()}, time.monotonic()
        for job in list(self._pending_jobs):
            if job.server_id in server_ids or (workers and not job.server_id):
                job.orphaned_at = None
            elif job.orphaned_at is None:
                log_message(f"{job.region.name}: waiting up to {self.worker_timeout:g} s for its worker ...")
                job.orphaned_at = now
            elif now - job.orphaned_at < self.worker_timeout:
                continue
            elif workers:
                log_message(f"{job.region.name}: its server has no worker, so it moves to another.")
                job.server_id, job.includes_findings = None, True
            else:
                self._pending_jobs.remove(job)
                self._complete_job(job, f"the cluster had no usable worker for {self.worker_timeout:g} s.")

    def _start_jobs(self, workers: dict[str, Server]) -> None:
        """Give each idle worker a region that its server holds, or else one that no server holds."""
        server_ids, now = {server.server_id for server in workers.values()}, time.monotonic()
        for address in sorted(workers.keys() - self._running_jobs.keys()):
            server = workers[address]
            jobs = [job for job in self._pending_jobs if job.earliest_start <= now]
            own_jobs = [job for job in jobs if job.server_id == server.server_id]
            free_jobs = [
                job
                for job in jobs
                if not job.server_id
                and (server.server_id not in job.failed_server_ids or server_ids <= set(job.failed_server_ids))
            ]
            if job := next(iter(own_jobs + free_jobs), None):
                self._pending_jobs.remove(job)
                log_message(f"{job.region.name}: running on {server.host} ...")
                request = collection.build_request(self.db, job.region, job.includes_findings)
                self._running_jobs[address] = job, server, self.pool.submit_request(address, request)

    def _finish_jobs(self, workers: dict[str, Server]) -> bool:
        """Return whether any job has ended."""
        running_count = len(self._running_jobs)
        for address, (job, server, future) in list(self._running_jobs.items()):
            if address not in workers:
                future.cancel()
                self._finish_attempt(job, server, f"the worker on {server.host} is gone.")
            elif future.done():
                self._collect_result(job, server, future)
            else:
                continue
            del self._running_jobs[address]
        return len(self._running_jobs) < running_count

    def _collect_result(self, job: _Job, server: Server, future: Future[RegionResult]) -> None:
        try:
            result = future.result(_TRANSFER_TIMEOUT_SECONDS)
            collection.collect_result(self.db, job.region.name, server, result)
        except OutOfSyncError:
            job.includes_findings = True
            self._pending_jobs.insert(0, job)
        except Exception as error:
            if is_debug_enabled() and not isinstance(error, OsmqError):
                raise
            self._finish_attempt(job, server, format_error(error))
        else:
            job.server_id, job.includes_findings = server.server_id, False
            self._finish_attempt(job, server, " ".join(result.errors) or None)

    def _finish_attempt(self, job: _Job, server: Server, error: str | None) -> None:
        if not error or len(job.failed_server_ids) >= self.retry_count:
            self._complete_job(job, error)
            return
        delay = RETRY_DELAY_SECONDS * 2 ** len(job.failed_server_ids)
        log_message(f"{job.region.name}: {error} Retrying in {delay:g} s.")
        job.failed_server_ids.append(server.server_id)
        job.earliest_start, job.orphaned_at = time.monotonic() + delay, None
        self._pending_jobs.append(job)

    def _complete_job(self, job: _Job, error: str | None) -> None:
        collection.record_error(self.db, job.region.name, error)
        if error:
            self._errors[job.region.name] = error
        self.on_completion(job.region.name, error)
