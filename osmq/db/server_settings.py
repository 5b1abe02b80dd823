"""The embedded server's PostgreSQL settings, sized to this machine."""

import os
import shutil
import sys
from pathlib import Path

import psutil

_MEGABYTE = 1 << 20


def compute_server_settings() -> dict[str, object]:
    memory_mb = _get_memory_limit() // _MEGABYTE
    cpu_count = os.cpu_count() or 1
    shared_memory = Path("/dev/shm")
    # Containers have 64 MB of shared memory by default, which is insufficient for parallel queries.
    is_shared_memory_small = shared_memory.exists() and shutil.disk_usage(shared_memory).total < 1024 * _MEGABYTE
    return {
        "unix_socket_directories": "",
        "timezone": "UTC",
        "shared_buffers": f"{min(memory_mb // 8, 8192)}MB",
        "effective_cache_size": f"{memory_mb // 2}MB",
        "maintenance_work_mem": f"{min(max(memory_mb // 24, 64), 2047)}MB",
        "max_worker_processes": max(cpu_count, 8),
        "max_parallel_workers": cpu_count,
        # With one worker, the planner does not run the branches of a union in parallel.
        "max_parallel_workers_per_gather": min(cpu_count, 8),
        "max_parallel_maintenance_workers": min(cpu_count - 1, 8),
        "dynamic_shared_memory_type": "mmap" if is_shared_memory_small else "posix",
        "default_toast_compression": "lz4",
        # A load of many files is one transaction, with temporary tables for each file.
        "max_locks_per_transaction": 1024,
        "random_page_cost": 1.1,
        # Without replicas, a first load can skip the write-ahead log.
        "wal_level": "minimal",
        "max_wal_senders": 0,
        "max_wal_size": "4GB",
        # A killed client must not hold the write lock until its query ends.
        "client_connection_check_interval": "2s",
        "log_checkpoints": "off",
    }


def _get_memory_limit() -> int:
    """Return the machine's memory or the container's limit, whichever is lower, in bytes."""
    limit_file = Path("/sys/fs/cgroup/memory.max")
    limit = limit_file.read_text().strip() if limit_file.exists() else ""
    return min(psutil.virtual_memory().total, int(limit) if limit.isdigit() else sys.maxsize)
