"""Resolves files, directories, URLs and region names, and groups them by input type."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.progress import format_count, log_message
lazy from osmq.ingest.download import download_cached
lazy from osmq.ingest.geofabrik import find_extract_url

# The order in which readers are tried, and in which their inputs are loaded.
INPUT_TYPES = ("osm", "changes", "wikidata", "gazetteer", "reports", "traces")

_REGION_NAME = re.compile(r"[^\W\d_][\w '/-]*")
_MAX_LISTED_FILES = 5


class Reader(Protocol):
    """The interface of the package osmq.ingest.INPUT_TYPE."""

    def can_read(self, path: Path) -> bool:
        """Return whether the file, or the directory as a whole, has this input type. Is fast and never raises."""

    def load_files(self, db: Database, paths: list[Path]) -> list[str]:
        """Load `paths` in one transaction, and return the summary lines."""


def get_reader(input_type: str) -> Reader:
    return cast(Reader, import_module(f"osmq.ingest.{input_type}"))


def is_web_address(argument: str) -> bool:
    return argument.lower().startswith(("http://", "https://"))


def list_input_files(path: Path, input_type: str, predicate: Callable[[Path], bool] | None = None) -> list[Path]:
    """Return [`path`] for a file. For a directory, return its files that satisfy `predicate` (default: `can_read`)."""
    files = sorted(filter(predicate or get_reader(input_type).can_read, _iter_files(path))) if path.is_dir() else [path]
    if not files:
        raise OsmqError(f"{path} holds no file for `osmq ingest {input_type}`.")
    return files


def resolve_input_path(argument: str, may_be_region: bool = False) -> Path:
    """Return the file or directory that `argument` names. A URL or a Geofabrik region is downloaded first."""
    if is_web_address(argument):
        return download_cached(argument)
    path = Path(argument).expanduser()
    if path.exists():
        return path
    if may_be_region and _REGION_NAME.fullmatch(argument) and not (path.parent.name and path.parent.is_dir()):
        return download_cached(find_extract_url(argument))
    raise OsmqError(f"{argument} does not exist.")


def group_by_input_type(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Return the files in and below `paths` by input type, in load order. Unrecognized files are logged."""
    files_by_type: dict[str, list[Path]] = {input_type: [] for input_type in INPUT_TYPES}
    for path in paths:
        detections = list(_detect_input_types(path))
        unknown_names = [file.name for file, input_type in detections if input_type is None]
        if len(unknown_names) == len(detections):
            raise OsmqError(
                f"{path} holds nothing that osmq recognises. `osmq ingest KIND FILE` says what a reader expects."
            )
        if unknown_names:
            listing = ", ".join(unknown_names[:_MAX_LISTED_FILES])
            log_message(f"Skipping {format_count(len(unknown_names), 'file')} of unknown kind in {path}: {listing}")
        for file, input_type in detections:
            if input_type:
                files_by_type[input_type].append(file)
    return {input_type: files for input_type, files in files_by_type.items() if files}


def _detect_input_types(path: Path) -> Iterator[tuple[Path, str | None]]:
    input_type = next((input_type for input_type in INPUT_TYPES if get_reader(input_type).can_read(path)), None)
    if input_type or not path.is_dir():
        yield path, input_type
        return
    for child in _iter_children(path):
        yield from _detect_input_types(child)


def _iter_files(directory: Path) -> Iterator[Path]:
    for child in _iter_children(directory):
        yield from _iter_files(child) if child.is_dir() else [child]


def _iter_children(directory: Path) -> Iterator[Path]:
    """Yield the entries of `directory`, except hidden files, Markdown files and symbolic links to directories."""
    for child in sorted(directory.iterdir()):
        if not (child.name.startswith(".") or child.suffix.lower() == ".md" or (child.is_symlink() and child.is_dir())):
            yield child
