"""Reads and writes the collecting database."""

import secrets
from collections.abc import Sequence

from sqlalchemy import delete, func, update
from sqlalchemy.dialects.postgresql import insert

from osmq.db import Database
from osmq.db.tables.checks import checks
from osmq.db.tables.regions import regions
from osmq.errors import OsmqError
from osmq.pipeline.regions.region_list import Region
from osmq.pipeline.regions.transfer import RegionRequest, RegionResult, compress_rows, receive_rows
from osmq.pipeline.regions.workers import Server


def register_regions(db: Database, region_list: Sequence[Region]) -> None:
    inputs = {row["input"] for row in db.fetch_rows("osmq.revisions") if "." not in row["input"]}
    if own_inputs := inputs - {"regions"}:
        raise OsmqError(
            f"this database has inputs of its own ({', '.join(sorted(own_inputs))}), so it cannot collect regions. "
            "Choose another one: osmq --db NAME regions run LIST"
        )
    for region in region_list:
        # The suffix separates the regions of several collecting databases that share a worker.
        database_name = f"region-{region.name}-{secrets.token_hex(3)}"
        db.execute(insert(regions).values(name=region.name, database_name=database_name).on_conflict_do_nothing())


def get_server_id(db: Database, region_name: str) -> str | None:
    """Return the id of the server whose result was last collected."""
    [row] = db.fetch_rows(regions, name=region_name)
    return row["server_id"]


def build_request(db: Database, region: Region, includes_findings: bool) -> RegionRequest:
    [row] = db.fetch_rows(regions, name=region.name)
    rows = compress_rows(db, "osmq_internal.list_rows_for_region", [region.name, includes_findings])
    return RegionRequest(region, row["database_name"], row["sync_token"], row["data_date"], includes_findings, rows)


def collect_result(db: Database, region_name: str, server: Server, result: RegionResult) -> None:
    """Replace the region's findings in one transaction."""
    values = {"server_id": server.server_id, "host": server.host, "sync_token": result.sync_token, **result.map_values}
    with db.transaction():
        db.execute(update(regions).filter_by(name=region_name).values(collected_at=func.now(), **values))
        # osmq.finding_kinds lists them. They do not run here, as this database has no map of its own.
        for check in result.checks:
            db.execute(insert(checks).values(check).on_conflict_do_update(index_elements=["name"], set_=check))
        receive_rows(db, result.compressed_rows)
        db.execute_script("regions/collect_rows", name=region_name, is_complete=result.is_complete)


def record_error(db: Database, region_name: str, error: str | None) -> None:
    db.execute(update(regions).filter_by(name=region_name).values(error=error))


def remove_region(db: Database, region_name: str) -> str:
    """Delete the region's findings, but not their reviews. Return a line that says where its database remains."""
    with db.acquire_write_lock(), db.transaction():
        if not (row := db.fetch_row(regions, name=region_name)):
            raise OsmqError(f"there is no region {region_name}. `osmq regions list` shows the regions.")
        db.execute(delete(regions).filter_by(name=region_name))
        receive_rows(db, b"")
        db.execute_script("regions/collect_rows", name=region_name, is_complete=True)
    hint = f" To delete its database, run on {row['host']}: osmq --db {row['database_name']} db drop"
    return f"Removed {region_name}; its reviews are kept.{hint if row['host'] else ''}"
