"""From a track to the rows that are stored."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from osmq.ingest.tabular import MIN_UNIX_SECONDS
from osmq.ingest.traces.activity import UNKNOWN_ACTIVITY, classify_activity_type, classify_track
from osmq.ingest.traces.cleaning import Slice, extract_valid_points, split_into_slices
from osmq.ingest.traces.track import Track

_MAX_LABEL_LENGTH = 200
_ID_BYTE_COUNT = 6  # A spreadsheet keeps all digits of a 48-bit number.


@dataclass(frozen=True)
class Trace:
    """A classified and sliced track. `row` has the columns of the table `traces`."""

    row: dict[str, Any]
    slices: list[Slice]
    invalid_point_count: int = 0
    unknown_activity: str | None = None  # The stated type, if it caused the exclusion by being unknown.

    @property
    def slice_ids(self) -> list[int]:
        return [
            _compute_id(f"{self.row['trace_id']} {index}".encode() + trace_slice.points[[0, -1], :2].tobytes())
            for index, trace_slice in enumerate(self.slices)
        ]


def prepare_trace(track: Track, name: str, source: str, default_mode: str | None) -> Trace:
    points, _ = extract_valid_points(track)
    mode, exclusion_reason = classify_track(track, points, default_mode)
    slices = [] if exclusion_reason else split_into_slices(track, mode)
    start_seconds = points[0, 2] if len(points) else np.nan
    # Quantized, so that the id survives a conversion to another format. The offset keeps round values off the boundary.
    quantized_points = np.nan_to_num(points[:, :3] * [1e5, 1e5, 1] + 0.123).astype(np.int64)
    row = {
        "trace_id": _compute_id(quantized_points.tobytes()),
        "name": name,
        "track": track.label[:_MAX_LABEL_LENGTH],
        "source": source,
        "mode": mode,
        "set_aside": exclusion_reason or (None if slices else "stationary"),
        "points": len(points),
        "started_at": datetime.fromtimestamp(start_seconds, UTC) if start_seconds > MIN_UNIX_SECONDS else None,
    }
    is_unknown = exclusion_reason == "other" and classify_activity_type(track.activity) == UNKNOWN_ACTIVITY
    return Trace(row, slices, len(track.points) - len(points), track.activity if is_unknown else None)


def _compute_id(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:_ID_BYTE_COUNT])
