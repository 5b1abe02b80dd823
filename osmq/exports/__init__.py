"""Files for other programs. They hold only what analysts may read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from osmq.db import Database
from osmq.errors import OsmqError

ATTRIBUTION = "© OpenStreetMap contributors, ODbL 1.0, https://www.openstreetmap.org/copyright"


@contextmanager
def open_export_snapshot(db: Database, include_report_text: bool = False) -> Iterator[None]:
    """Open a transaction that reads one snapshot, without personal data other than the requested report text."""
    with db.transaction():
        db.execute_script("publish/begin_export", export_report_text="on" if include_report_text else "off")
        yield


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path. If the block succeeds, that file replaces `path` and takes over its permissions."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise OsmqError(f"the directory {path.parent} does not exist.")
    if Path(f"{path}-wal").exists():
        # SQLite would apply the old file's write-ahead log to the new file.
        raise OsmqError(f"{path.name} is open in another program, such as QGIS. Close it, or choose another name.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".osmq-") as temporary_directory:
        temporary_path = Path(temporary_directory, path.name)
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            temporary_path.chmod(path.stat().st_mode)
        temporary_path.replace(path)


def fetch_provenance(db: Database) -> dict[str, str]:
    """Return the attribution and the map's date, which is empty if it is unknown."""
    data_date = (db.fetch_row("osmq.coverage") or {}).get("data_date")
    return {"attribution": ATTRIBUTION, "data_date": data_date.isoformat() if data_date else ""}
