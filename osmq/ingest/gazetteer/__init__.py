"""Place names with positions: GeoNames files (towns or postal codes), or a table of name, latitude and longitude."""

from pathlib import Path

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.progress import format_count, show_progress
lazy from osmq.ingest.gazetteer import places
lazy from osmq.ingest.tabular import describe_encoding

_SAMPLE_BYTES = 1 << 15


def can_read(path: Path) -> bool:
    try:
        if path.suffix.lower() == ".zip":
            return places.is_geonames(places.read_archive(path, _SAMPLE_BYTES))
        with path.open("rb") as file:
            return places.is_geonames(file.read(_SAMPLE_BYTES))
    except OSError, OsmqError:
        return False


def load_files(db: Database, paths: list[Path], encoding: str | None = None) -> list[str]:
    lines = []
    with db.acquire_write_lock(), db.transaction():
        for path in paths:
            with show_progress(f"Reading {path.name}"):
                file = places.read_gazetteer(path, encoding)
                db.execute_script("ingest/gazetteer_create_staging")
                db.copy_rows("pg_temp.incoming_places", file.columns)
                db.execute_script("ingest/gazetteer_merge")
            line = f"{path.name}: {format_count(file.place_count, 'place')} under "
            line += format_count(len(file.columns["name"]), "name")
            if file.skipped_count:
                line += f"; {format_count(file.skipped_count, 'row')} skipped for lack of a name or a position"
            lines += [line, *describe_encoding(path.name, file.encoding)]
        db.call_function("osmq_internal.mark_changed", "gazetteer")
    return lines
