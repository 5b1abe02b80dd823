"""Loads trace files, in parallel if they are large, and summarizes the result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from osmq.db import Database, executors
from osmq.errors import OsmqError
from osmq.ingest.tabular import UTF_8, describe_encoding
from osmq.ingest.traces.formats import read_tracks
from osmq.ingest.traces.preparation import Trace, prepare_trace
from osmq.ingest.traces.sources import Source, find_sources
from osmq.ingest.traces.store import StoreResult, store_traces
from osmq.ingest.traces.track import ReadOptions
from osmq.progress import format_count, log_message, sanitize_text, show_progress

_MIN_PARALLEL_BYTES = 30e6
_PARSE_COST_PER_BYTE = {".gz": 10, ".zip": 10, ".fit": 50}  # Relative to GPX.
_MAX_LISTED_COUNT = 5
_MODE_LABELS = {"bike": "by bike", "foot": "on foot", "car": "by car"}
_EXCLUSION_LABELS = {
    "virtual": "virtual",
    "planned": "planned",
    "motorised": "motorised",
    "stationary": "stationary",
    "unordered": "not in travel order",
    "other": "of another sport",
}


@dataclass(frozen=True)
class _FileResult:
    name: str
    traces: list[Trace] = field(default_factory=list)
    error: str | None = None
    has_no_track: bool = False
    encoding: str = UTF_8
    is_truncated: bool = False
    skipped_row_count: int = 0


def load_files(
    db: Database, paths: Sequence[Path], mode: str | None = None, options: ReadOptions | None = None
) -> list[str]:
    """Load the traces in `paths`, and return the summary lines. `mode` is for those of no known activity type."""
    options = options or ReadOptions()
    sources = list(find_sources(paths, options.encoding))
    if not sources:
        raise OsmqError(f"{', '.join(map(str, paths))} holds no GPX, TCX, FIT, CSV or GeoJSON file.")
    files: list[_FileResult] = []

    def iter_traces() -> Iterator[Trace]:
        for file in _read_sources(sources, mode, options):
            files.append(replace(file, traces=[]))
            yield from file.traces
            advance(1)

    with show_progress(f"Loading {format_count(len(sources), 'file')} of traces", len(sources)) as advance:
        result = store_traces(db, iter_traces(), may_reclassify=mode is not None)
    if len(files) == 1 and files[0].error:
        raise OsmqError(files[0].error)
    # Garmin's account export holds thousands of files without a track, which are only counted.
    for file in files:
        if file.error and not file.has_no_track:
            log_message(f"Skipped: {file.error}")
    if all(file.error for file in files):
        raise OsmqError(f"none of the {len(files)} files holds a trace.")
    return list(map(sanitize_text, [*_describe_traces(result), *_describe_files(files)]))


def _read_sources(sources: list[Source], mode: str | None, options: ReadOptions) -> Iterable[_FileResult]:
    paths = {source.path for source in sources if source.path.is_file()}
    cost = sum(path.stat().st_size * _PARSE_COST_PER_BYTE.get(path.suffix.casefold(), 1) for path in paths)
    tasks = (partial(_read_source, source, mode, options) for source in sources)
    if len(sources) == 1 or cost < _MIN_PARALLEL_BYTES:
        return (task() for task in tasks)
    return executors.run_on_processes(tasks)


def _read_source(source: Source, mode: str | None, options: ReadOptions) -> _FileResult:
    name = Path(str(source)).name
    try:
        tracks = [track for track in read_tracks(source, options) if len(track.points)]
    except OsmqError as error:
        return _FileResult(name, error=str(error))
    if not tracks:
        return _FileResult(name, error=f"{source} has no track.", has_no_track=True)
    absolute_path = str(Path(str(source)).absolute())
    traces = [
        trace for track in tracks if (trace := prepare_trace(track, source.stem, absolute_path, mode)).row["points"]
    ]
    if not traces:
        return _FileResult(name, error=f"{source} has no positions in degrees of longitude and latitude.")
    track = tracks[0]
    return _FileResult(
        name,
        traces,
        encoding=track.encoding,
        is_truncated=track.is_truncated,
        skipped_row_count=track.skipped_row_count,
    )


def _describe_traces(result: StoreResult) -> Iterator[str]:
    modes = _format_counts(result.mode_counts, _MODE_LABELS)
    details = f" ({modes}) in {format_count(result.slice_count, 'slice')}" if modes else ""
    yield f"Loaded {format_count(result.mode_counts.total(), 'new trace')}{details}."
    if result.duplicate_count:
        yield f"Skipped {format_count(result.duplicate_count, 'trace')} loaded before."
    if result.exclusion_counts:
        hint = " --mode car loads drives." if result.exclusion_counts["motorised"] else ""
        yield f"Set aside: {_format_counts(result.exclusion_counts, _EXCLUSION_LABELS)}.{hint}"
    if result.unknown_activity_counts:
        types = _format_names([f'"{activity[:40]}"' for activity, _ in result.unknown_activity_counts.most_common()])
        yield f"Not known as cycling, walking or driving: {types}. To load such a file, give its --mode."
    if result.undated_count:
        yield (
            f"Found no date for {format_count(result.undated_count, 'trace')}, which usage by period leaves out. "
            "--time names a table's column of times."
        )
    if result.invalid_point_count:
        yield f"Left out {format_count(result.invalid_point_count, 'point')} without a valid position."


def _describe_files(files: list[_FileResult]) -> Iterator[str]:
    for encoding in sorted({file.encoding for file in files}):
        yield from describe_encoding(
            _format_names([file.name for file in files if file.encoding == encoding]), encoding
        )
    if names := [file.name for file in files if file.is_truncated]:
        yield f"Loaded the readable fixes of {format_count(len(names), 'incomplete file')}: {_format_names(names)}."
    if row_count := sum(file.skipped_row_count for file in files):
        yield f"Left out {format_count(row_count, 'row')} with more cells than the header."
    if names := [file.name for file in files if file.has_no_track]:
        yield f"Skipped {format_count(len(names), 'file')} without a track: {_format_names(names)}."
    if file_count := sum(1 for file in files if file.error and not file.has_no_track):
        yield f"Skipped {format_count(file_count, 'file')} that could not be read."


def _format_counts(counts: Mapping[str, int], labels: Mapping[str, str]) -> str:
    return ", ".join(f"{counts[key]:,} {label}" for key, label in labels.items() if key in counts)


def _format_names(names: list[str]) -> str:
    unlisted_count = len(names) - _MAX_LISTED_COUNT
    return ", ".join(names[:_MAX_LISTED_COUNT]) + (f" and {unlisted_count:,} more" if unlisted_count > 0 else "")
