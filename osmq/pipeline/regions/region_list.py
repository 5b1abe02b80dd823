"""Reads the TOML file that lists the regions."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from osmq.errors import OsmqError
from osmq.ingest.inputs import is_web_address

# With its prefix and suffix, the name of the region's database then has at most 50 characters.
_REGION_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,35}")


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    map: str | list[str] = []
    area: str | None = None
    inputs: list[str] = []
    checks: list[str] = []
    server: str | None = None
    follow_diffs: bool = True


@dataclass(frozen=True)
class Region:
    """Paths are absolute, and are opened on the worker."""

    name: str
    map_inputs: tuple[str, ...]
    area: str | None
    other_inputs: tuple[str, ...]
    # The SQL text of each check, by name.
    check_queries: dict[str, str]
    replication_url: str | None
    follows_diffs: bool


def read_region_list(path: Path) -> list[Region]:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise OsmqError(f"{path} is not TOML in UTF-8: {error}. Begin each region with a line [NAME].") from error
    if not document:
        raise OsmqError(f"{path} lists no region. Begin each one with a line such as [andorra].")
    return [_parse_region(path, name, table) for name, table in document.items()]


def _parse_region(list_path: Path, name: str, table: object) -> Region:
    if not _REGION_NAME.fullmatch(name):
        raise OsmqError(
            f"{list_path}: {name!r} is no valid region name. Use up to 36 letters, digits, hyphens and underscores, "
            'and name the extract with map = "...".'
        )
    try:
        entry = msgspec.convert(table, _Entry)
    except msgspec.ValidationError as error:
        keys = ", ".join(_Entry.__struct_fields__)
        raise OsmqError(f"{list_path}: [{name}] is invalid: {error}. A region is a table with {keys}.") from error
    directory = list_path.absolute().parent

    def resolve_path(argument: str) -> str:
        return argument if is_web_address(argument) else str(directory / Path(argument).expanduser())

    # The name of a Geofabrik region has no period.
    map_inputs = [entry.map] if isinstance(entry.map, str) else entry.map or [name]
    return Region(
        name=name,
        map_inputs=tuple(resolve_path(argument) if "." in argument else argument for argument in map_inputs),
        area=resolve_path(entry.area) if entry.area and Path(resolve_path(entry.area)).is_file() else entry.area,
        other_inputs=tuple(map(resolve_path, entry.inputs)),
        check_queries={Path(check).stem: Path(resolve_path(check)).read_text("utf-8-sig") for check in entry.checks},
        replication_url=entry.server,
        follows_diffs=entry.follow_diffs,
    )
