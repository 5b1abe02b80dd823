"""Selects and orders the districts for the command line and the report."""

from osmq.db import Database, Row

MODES = ("car", "bike", "foot")
RATINGS = ("good", "fair", "poor", "unknown")


def fetch_districts(db: Database, admin_level: int | None = None, mode: str | None = None) -> list[Row]:
    """Return the boundaries of `admin_level` or the default districts, without geometry, best first for `mode`."""
    rows = db.execute_script("districts/list_districts", admin_level=admin_level)
    modes = [mode] if mode else MODES
    return sorted(
        ({name: value for name, value in row.items() if name != "geom"} for row in rows),
        key=lambda row: (
            sum(RATINGS.index(row[f"{mode}_rating"]) for mode in modes),
            -sum(row[f"{mode}_completeness"] or 0 for mode in modes),
            row["name"],
        ),
    )
