"""The search for trace files in directories and zip archives."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from osmq.errors import OsmqError
from osmq.ingest.tabular import MAX_BYTES, SPREADSHEET_SUFFIXES, read_bytes, read_table

DEVICE_SUFFIXES = (".gpx", ".tcx", ".fit")
SUFFIXES = (*DEVICE_SUFFIXES, ".geojson", ".json", ".csv", ".tsv", *SPREADSHEET_SUFFIXES)
MAX_ZIP_DEPTH = 3  # Garmin's account export has two levels.

_SUFFIX_PATTERN = re.compile(f"({'|'.join(map(re.escape, (*SUFFIXES, '.txt', '.xml')))})?(\\.gz)?$", re.IGNORECASE)
_ZIP_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_GARMIN_DIRECTORY = "DI_CONNECT"
_STRAVA_DIRECTORY = "activities"
_STRAVA_INDEX = "activities.csv"
_STRAVA_TYPE_COLUMN_INDEX = 3


@dataclass(frozen=True)
class Source:
    """A file, or a member of a zip archive."""

    path: Path
    members: tuple[str, ...] = ()  # One member name per level of nesting.
    activity: str = ""  # The activity type that the surrounding export states.

    def __str__(self) -> str:
        # A file name that is not valid UTF-8 must still be printable and storable.
        return str(self.path.joinpath(*(name.lstrip("/") for name in self.members))).encode(errors="replace").decode()

    @property
    def stem(self) -> str:
        return _SUFFIX_PATTERN.sub("", Path(str(self)).name)

    def read_bytes(self) -> bytes:
        if not self.members:
            return read_bytes(self.path, str(self))
        try:
            archive = _open_zip(Source(self.path, self.members[:-1]), self.path.stat().st_mtime_ns)
            with archive.open(self.members[-1]) as file:
                return read_bytes(file.read(MAX_BYTES + 1), str(self))
        except _ZIP_ERRORS as error:
            raise OsmqError(f"cannot unpack {self}: {error}.") from error


def get_suffix(name: str) -> str:
    """Return the lower-case suffix of the file `name`, ignoring a final .gz."""
    return PurePosixPath(name.casefold().removesuffix(".gz")).suffix


def is_account_export(directory: Path) -> bool:
    """Return whether `directory` is an unpacked Strava or Garmin account export."""
    is_strava_export = (directory / _STRAVA_INDEX).is_file() and (directory / _STRAVA_DIRECTORY).is_dir()
    return is_strava_export or (directory / _GARMIN_DIRECTORY).is_dir()


def find_sources(paths: Iterable[Path], encoding: str | None = None) -> Iterator[Source]:
    """Yield every file that may hold traces, in a deterministic order. `encoding` applies to a Strava index."""
    for path in paths:
        if path.is_dir():
            files = [file for file in sorted(path.rglob("*")) if file.is_file()]
            yield from _select_sources(
                {PurePosixPath(file.relative_to(path)): Source(file) for file in files}, encoding
            )
        else:
            yield from _expand_archive(Source(path), encoding)


@lru_cache(maxsize=MAX_ZIP_DEPTH)
def _open_zip(source: Source, _mtime_ns: int) -> zipfile.ZipFile:
    """Cached, because parsing the directory of an archive once per member would take quadratic time."""
    return zipfile.ZipFile(io.BytesIO(source.read_bytes()) if source.members else source.path)


def _expand_archive(source: Source, encoding: str | None) -> Iterable[Source]:
    """Return the members of a zip archive, or else [`source`]. A bad archive fails later, when it is read."""
    if get_suffix(str(source)) != ".zip" or len(source.members) >= MAX_ZIP_DEPTH:
        return [source]
    try:
        names = sorted(_open_zip(source, source.path.stat().st_mtime_ns).namelist())
    except (OsmqError, *_ZIP_ERRORS):
        return [source]
    members = {PurePosixPath(name): Source(source.path, (*source.members, name)) for name in names}
    return _select_sources(members, encoding)


def _select_sources(sources: dict[PurePosixPath, Source], encoding: str | None) -> Iterator[Source]:
    """Filter `sources`, keyed by relative path. The tables and JSON files of an account export hold no traces."""
    export_roots = {parent.parent for path in sources for parent in path.parents if parent.name == _GARMIN_DIRECTORY}
    activity_types: dict[PurePosixPath, str] = {}
    for root in {path.parent.parent for path in sources if path.parent.name == _STRAVA_DIRECTORY}:
        if (index := sources.get(root / _STRAVA_INDEX)) and (types := _read_strava_index(index, encoding)):
            export_roots.add(root)
            activity_types |= {root / name: activity for name, activity in types.items()}
    for path, source in sources.items():
        if any(part.startswith((".", "__MACOSX")) for part in path.parts):
            continue
        suffix = get_suffix(path.name)
        is_in_export = not export_roots.isdisjoint(path.parents)
        if suffix == ".zip":
            yield from _expand_archive(source, encoding)
        elif suffix in (DEVICE_SUFFIXES if is_in_export else SUFFIXES):
            is_route = is_in_export and path.parent.name == "routes"
            yield replace(source, activity="planned" if is_route else activity_types.get(path, ""))


def _read_strava_index(source: Source, encoding: str | None) -> dict[str, str]:
    """Return the activity type by file name. The header may be translated, so columns are also found by content."""
    table = read_table(source.read_bytes(), ["Filename", "Activity Type"], name=str(source), encoding=encoding)
    for names in table.columns:
        if any(name.startswith(f"{_STRAVA_DIRECTORY}/") for name in names):
            default_types = table.columns[min(_STRAVA_TYPE_COLUMN_INDEX, len(table.columns) - 1)]
            return dict(zip(names, table.find_column(["Activity Type"]) or default_types, strict=True))
    return {}
