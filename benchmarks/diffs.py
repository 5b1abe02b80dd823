"""Extracts change files from a history file."""

from datetime import datetime
from pathlib import Path

import osmium


def cut_diff(history_path: Path, diff_path: Path, start: datetime, end: datetime) -> Path:
    with osmium.SimpleWriter(str(diff_path), overwrite=True) as writer:
        for version in osmium.FileProcessor(str(history_path)):
            if start < version.timestamp <= end:
                writer.add(version)
    return diff_path
