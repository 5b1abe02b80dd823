"""The files in sql/ that define views and functions: their order of execution and their digest."""

import graphlib
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from osmq import paths

_NEEDS_LINE = re.compile(r"^-- needs: (.+)$", re.MULTILINE)
_PUBLIC_NAME = re.compile(r"^CREATE OR REPLACE (?:VIEW|FUNCTION) (osmq\.\w+)", re.MULTILINE)
_BASE_TOPICS = ("core", "ingest", "findings")


def list_definition_files() -> list[Path]:
    """List core/, ingest/, findings/, then the rest. A line `-- needs: roads, trust/history` puts those files first."""
    files = {f"{path.parent.name}/{path.stem}": path for path in sorted(paths.SQL_DIRECTORY.glob("*/*.sql"))}
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for name, path in files.items():
        topic = path.parent.name
        earlier_topics = _BASE_TOPICS[: _BASE_TOPICS.index(topic)] if topic in _BASE_TOPICS else _BASE_TOPICS
        sorter.add(name, *(other for other, file in files.items() if file.parent.name in earlier_topics))
        for needs in _NEEDS_LINE.findall(path.read_text()):
            sorter.add(name, *(need if "/" in need else f"{topic}/{need}" for need in needs.split(", ")))
    return [files[name] for name in sorter.static_order()]


def list_public_names() -> list[str]:
    return sorted({name for path in list_definition_files() for name in _PUBLIC_NAME.findall(path.read_text())})


def compute_digest(files: Iterable[Path]) -> str:
    """Hash the contents of `files` but not their paths, which differ between a wheel and a checkout."""
    file_digests = sorted(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest() for path in files)
    return hashlib.sha256(b"".join(file_digests)).hexdigest()[:16]


def compute_schema_digest() -> str:
    definitions = [*paths.SQL_DIRECTORY.glob("*/*.sql"), *paths.SQL_DIRECTORY.glob("*/templates/*")]
    return compute_digest([*definitions, *paths.MIGRATIONS_DIRECTORY.glob("versions/*.py")])
