"""Updates the edit log after a map was loaded."""

import shapely

from osmq.db import Database, Row
from osmq.db.tables.edits import edit_log


def log_loaded_map(db: Database, old_map: Row | None, new_map: Row, is_history: bool, is_same_region: bool) -> None:
    """Log the last days of a history, or the differences of a snapshot from `old_map`, in the caller's transaction."""
    since = db.call_function("osmq_internal.get_edit_retention_start")
    old_date, new_date = old_map and old_map["data_date"], new_map["data_date"]
    if is_history:
        db.delete_rows(edit_log)
        db.execute_script("ingest/edit_log_fill_from_history", since=since)
    elif old_map and is_same_region and old_date and new_date and old_date <= new_date:
        # A deletion has no timestamp, so it is known to be recent only if the old map is.
        undated_at = new_date if old_date >= since else None
        old_coverage = shapely.from_wkb(old_map["coverage"])
        db.execute_script("ingest/edit_log_append", undated_at=undated_at, old_coverage=old_coverage)
    elif old_map:
        db.delete_rows(edit_log)
