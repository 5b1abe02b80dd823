"""The input and the result of every trace reader."""

from dataclasses import dataclass, field

import numpy as np

from osmq.ingest.tabular import UTF_8


@dataclass(frozen=True)
class ReadOptions:
    """The user's options for tables and GeoJSON. A value of None is detected."""

    latitude_column: str | None = None
    longitude_column: str | None = None
    time_column: str | None = None
    trace_column: str | None = None
    day_first: bool | None = None
    encoding: str | None = None


@dataclass
class Track:
    """One recording. The columns of `points` are longitude, latitude and Unix seconds (NaN if unknown)."""

    points: np.ndarray
    label: str = ""  # Distinguishes the tracks of one file.
    activity: str = ""  # The activity type, as the file states it.
    creator: str = ""  # The program or device that wrote the file.
    restart_indices: list[int] = field(default_factory=list)  # Points at which the recorder was started again.
    encoding: str = UTF_8
    is_truncated: bool = False  # The file is incomplete, and `points` is the readable part.
    skipped_row_count: int = 0  # Malformed rows of the file, counted on its first track.
