"""Messages and progress on standard error: progress bars on a terminal, log lines elsewhere."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

type ProgressCallback = Callable[[float], None]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_INTERVAL_SECONDS = 15


def sanitize_text(text: str) -> str:
    """Replace the control characters in `text`, so that untrusted names and tags cannot control a terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text.replace("\t", " "))


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def log_message(message: str) -> None:
    print(sanitize_text(message), file=sys.stderr, flush=True)


@contextmanager
def show_progress(title: str, total: float | None = None) -> Iterator[ProgressCallback]:
    """Show `title` while the block runs. Call the yielded function with each completed amount of `total`."""
    report_progress = _draw_progress_bar if sys.stderr.isatty() else _log_progress
    with report_progress(sanitize_text(title), total) as advance:
        yield advance


@cache
def _get_progress_display() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def _draw_progress_bar(title: str, total: float | None) -> Iterator[ProgressCallback]:
    display = _get_progress_display()
    display.start()
    task = display.add_task(title, total=total or None)
    try:
        yield lambda amount: display.advance(task, amount)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@contextmanager
def _log_progress(title: str, total: float | None) -> Iterator[ProgressCallback]:
    completed, logged_at = 0.0, time.monotonic()

    def advance_progress(amount: float) -> None:
        nonlocal completed, logged_at
        completed += amount
        if total and time.monotonic() - logged_at > _LOG_INTERVAL_SECONDS:
            logged_at = time.monotonic()
            log_message(f"{title}: {min(completed / total, 1):.0%}")

    log_message(f"{title} ...")
    yield advance_progress
