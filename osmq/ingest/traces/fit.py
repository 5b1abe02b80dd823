"""Garmin's FIT format."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
lazy import fitdecode

from osmq.errors import OsmqError
from osmq.ingest.traces.track import Track

_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_FIT_EPOCH_SECONDS = 631_065_600  # 1989-12-31
_TRACK_FILE_TYPES = ("activity", "course")


def has_fit_signature(data: bytes) -> bool:
    return data[8:12] == b".FIT"


def read_fit_tracks(data: bytes, name: str) -> list[Track]:
    """Return one track per session, such as each sport of a triathlon. An incomplete file keeps its fixes."""
    fixes: list[tuple[float, float, float]] = []
    restart_indices: list[int] = []
    sessions: list[tuple[float, str]] = []
    activity, creator, file_type, is_truncated = "", "", None, False
    try:
        for message, values in _iter_messages(data):
            if message == "record" and values.get("position_lat") is not None:
                fix = values.get("position_long"), values["position_lat"], values.get("timestamp")
                fixes.append(tuple(np.nan if value is None else float(value) for value in fix))  # type: ignore[arg-type]
            elif message == "event" and (values.get("event"), values.get("event_type")) == ("timer", "start"):
                restart_indices.append(len(fixes))
            elif message == "file_id":
                creator, file_type = str(values.get("manufacturer") or ""), values.get("type")
                if not fixes and isinstance(file_type, str) and file_type not in _TRACK_FILE_TYPES:
                    return []  # Settings, workouts and health monitoring.
            elif message in ("session", "sport"):
                activity = f"{values.get('sport') or ''} {values.get('sub_sport') or ''}".strip()
                if values.get("start_time"):
                    sessions.append((values["start_time"] + _FIT_EPOCH_SECONDS, activity))
    # fitdecode raises all of these on damaged input.
    except (fitdecode.FitError, struct.error, AssertionError, LookupError, TypeError, ValueError) as error:
        if not fixes:
            raise OsmqError(f"{name} is a damaged FIT file with no readable position ({error}).") from error
        is_truncated = True

    points = np.reshape(fixes, (-1, 3)) * [_DEGREES_PER_SEMICIRCLE, _DEGREES_PER_SEMICIRCLE, 1]
    points[:, 2] += _FIT_EPOCH_SECONDS
    sessions = sorted(sessions) or [(0, activity)]
    boundaries = [0, *(int(np.sum(points[:, 2] < started_at)) for started_at, _ in sessions[1:]), len(points)]
    return [
        Track(
            points[start:end],
            label=sport,
            activity="planned" if file_type == "course" else sport,
            creator=creator,
            restart_indices=[index - start for index in restart_indices if start <= index < end],
            is_truncated=is_truncated,
        )
        for (_, sport), start, end in zip(sessions, boundaries, boundaries[1:], strict=False)
    ]


def _iter_messages(data: bytes) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the name and the field values of each data message."""
    if has_fit_signature(data) and data[4:8] == bytes(4):
        # A device writes the size of the body when the recording ends, so it is 0 after a crash or a flat battery.
        data = data[:4] + struct.pack("<I", len(data) - data[0]) + data[8:]
    # Some devices write wrong checksums, and cleaning removes a damaged fix as a spike.
    reader = fitdecode.FitReader(
        data, processor=None, check_crc=fitdecode.CrcCheck.DISABLED, error_handling=fitdecode.ErrorHandling.IGNORE
    )
    for frame in reader:
        if isinstance(frame, fitdecode.FitDataMessage):
            yield frame.name, {field.name: field.value for field in frame.fields}
