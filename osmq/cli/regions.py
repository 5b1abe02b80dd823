"""osmq regions."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from osmq.cli.app import AsJson, Scheduler, create_command_group, open_database, use_scheduler
from osmq.cli.output import print_json, print_lines, print_table
from osmq.cli.update import parse_duration
from osmq.errors import OsmqError
lazy from osmq.db.executors import get_dask_client
lazy from osmq.pipeline.regions.collection import remove_region
lazy from osmq.pipeline.regions.region_list import read_region_list
lazy from osmq.pipeline.regions.scheduler import RegionScheduler
lazy from osmq.pipeline.regions.workers import DaskWorkerPool, LocalWorkerPool

regions_app = create_command_group("regions", "Run many regions, here or on a cluster, and review them together.")


@regions_app.command("run")
def run_regions(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="LIST", help="A TOML file with one table per region.")],
    retries: Annotated[int, typer.Option(min=0, help="How often a failed region is tried again.")] = 2,
    worker_timeout: Annotated[
        timedelta,
        typer.Option(
            parser=parse_duration, metavar="TIME", help="How long a region waits for its worker before it moves."
        ),
    ] = "2m",  # type: ignore[assignment]
    scheduler: Scheduler = None,
) -> None:
    """Load or update each region in its own database, and collect the findings in this one."""
    regions, db = read_region_list(file), open_database(context)

    def print_outcome(name: str, error: str | None) -> None:
        [row] = db.fetch_rows("osmq.regions", name=name)
        date = f", data of {row['data_date']:%Y-%m-%d %H:%M}" if row["data_date"] else ""
        print_lines([f"{name}: failed: {error}" if error else f"{name}: collected from {row['host']}{date}"])

    with use_scheduler(context, scheduler):
        client = get_dask_client()
        pool = DaskWorkerPool(client) if client else LocalWorkerPool(db)
        timeout = worker_timeout.total_seconds() if client else 0
        errors = RegionScheduler(db, pool, retries, timeout, print_outcome).run_regions(regions)
    [run] = db.execute_script("admin/get_last_run")
    print_lines(["Findings: " + ", ".join(f"{run[f'{name}_findings']:,} {name}" for name in ("new", "fixed", "open"))])
    if errors:
        raise OsmqError(f"{', '.join(errors)} failed. What could not be updated keeps its earlier findings.")


@regions_app.command("list")
def list_regions(context: typer.Context, as_json: AsJson = False) -> None:
    """List the collected regions, with their dates, machines and errors."""
    rows = open_database(context).execute_script("regions/list_regions")
    if as_json:
        print_json(rows)
    elif rows:
        print_table(rows)
    else:
        print_lines(["There are no regions. Add some: osmq regions run LIST"])


@regions_app.command("remove")
def remove_regions(context: typer.Context, names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Delete the findings of regions from this database. Their reviews are kept."""
    db = open_database(context)
    print_lines(remove_region(db, name) for name in names)
