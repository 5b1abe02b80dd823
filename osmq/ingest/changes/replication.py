"""Applies the diffs of a replication server, each in one transaction."""

import io
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request

from osmium.replication.server import OsmosisState, ReplicationServer
lazy from sqlalchemy import update

from osmq.db import Database, Row
from osmq.errors import OsmqError
from osmq.ingest.changes import describe_changes
from osmq.ingest.download import NotFoundError, download_file
from osmq.progress import show_progress
lazy from osmq.db.tables.map import loaded_map
lazy from osmq.ingest.changes.apply import apply_change_file

# An extract may be dated by its last edit, while slightly older edits were not yet replicated.
_START_OVERLAP = timedelta(hours=3)
_MAX_STATE_BYTES = 1 << 20


class ExpiredDiffError(OsmqError):
    """The server has deleted a diff that the map lacks, so only a newer extract can update it."""


class _ReplicationClient(ReplicationServer):
    """pyosmium's client on osmq's downloader, which sends Geofabrik's cookie and reports the cause of a failure."""

    def __init__(self, url: str, directory: Path) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise OsmqError("a replication server's URL must begin with https:// or http://.")
        self.url = url.removesuffix("state.txt").rstrip("/")
        self._directory = directory
        super().__init__(self.url)

    def open_url(self, url: Request) -> io.BytesIO:
        """Download a state file. pyosmium reads every OSError as a missing state, so only status 404 raises one."""
        try:
            return io.BytesIO(download_file(url.full_url, self._directory / "state.txt", _MAX_STATE_BYTES).read_bytes())
        except NotFoundError as error:
            raise FileNotFoundError from error

    def get_state_info(self, seq: int | None = None, retries: int = 2) -> OsmosisState | None:
        try:
            return super().get_state_info(seq, retries)
        except ValueError:
            return None

    def download_diff(self, sequence: int) -> tuple[Path, OsmosisState]:
        try:
            if state := self.get_state_info(sequence):
                return download_file(self.get_diff_url(sequence), self._directory / f"{sequence}.osc.gz"), state
        except NotFoundError:
            pass
        raise _build_expired_error(f"diff {sequence}")


def apply_replication_diffs(db: Database, url: str | None = None) -> list[str]:
    """Apply the diffs that the map lacks, from `url` or else the stored server, and return the summary lines."""
    if not (map_row := db.fetch_row(loaded_map)):
        return []
    if not (url := url or map_row["replication_url"]):
        raise OsmqError("the extract names no replication server. Name one: osmq update --server URL")
    with tempfile.TemporaryDirectory() as directory:
        client = _ReplicationClient(url, Path(directory))
        if not (newest_state := client.get_state_info()):
            raise OsmqError(f"{urlsplit(url).hostname} has no valid state.txt at this URL. Correct it with --server.")
        sequences = range(_find_applied_sequence(client, map_row, newest_state) + 1, newest_state.sequence + 1)
        if not sequences:
            return [f"Changes: none; the server's newest diff is of {newest_state.timestamp:%Y-%m-%d %H:%M}"]
        counts: Counter[str] = Counter()
        with show_progress("Applying diffs", len(sequences)) as advance:
            for sequence in sequences:
                path, state = client.download_diff(sequence)
                with db.transaction():
                    counts += apply_change_file(db, path, state.timestamp)
                    position = {"replication_sequence": sequence, "replication_timestamp": state.timestamp}
                    db.execute(update(loaded_map).values(replication_url=client.url, **position))
                path.unlink()
                advance(1)
    return [describe_changes(len(sequences), counts)]


def _find_applied_sequence(client: _ReplicationClient, map_row: Row, newest_state: OsmosisState) -> int:
    """Return the number of the last diff that the map contains. A stored number applies only to its own server."""
    sequence, data_date = map_row["replication_sequence"], map_row["data_date"]
    if sequence is not None and (map_row["replication_url"] or "").rstrip("/") == client.url:
        if sequence > newest_state.sequence and data_date and data_date < newest_state.timestamp:
            raise _build_expired_error(f"the extract's sequence number {sequence}")
        return sequence
    if not data_date:
        raise OsmqError("the map's date is unknown, so the missing diffs cannot be determined. Load a dated extract.")
    date = map_row["replication_timestamp"] or data_date
    sequence = client.timestamp_to_sequence(date - _START_OVERLAP, balanced_search=True)
    # If the server has deleted its older diffs, pyosmium returns a later one, which would leave a gap.
    if sequence is None or not (state := client.get_state_info(sequence)) or state.timestamp > date:
        raise _build_expired_error(f"diffs from {date:%Y-%m-%d}")
    return sequence


def _build_expired_error(description: str) -> ExpiredDiffError:
    return ExpiredDiffError(f"the server no longer has {description}. Load a new extract; reviews and labels are kept.")
