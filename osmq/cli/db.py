"""osmq db: the embedded server and its databases."""

from pathlib import Path
from typing import Annotated

import typer

from osmq.cli.app import create_command_group, open_database
from osmq.cli.output import Yes, confirm_action, print_table
from osmq.errors import UsageError
lazy from osmq.db import admin
lazy from osmq.db.backup import has_data, restore_backup, write_backup
lazy from osmq.db.connection import is_url
lazy from osmq.db.server import EmbeddedServer

db_app = create_command_group("db", "Connect to, start, stop, back up or drop the database.")

Analyst = Annotated[bool, typer.Option("--analyst", help="As the read-only role, which sees no personal data.")]
Reviewer = Annotated[bool, typer.Option("--reviewer", help="As the role that may also review findings.")]
Tiles = Annotated[bool, typer.Option("--tiles", help="As the role for a tile server, which reads no view.")]


@db_app.command("url")
def print_url(
    context: typer.Context, analyst: Analyst = False, reviewer: Reviewer = False, tiles: Tiles = False
) -> None:
    """Print the URL for psql and QGIS. It holds the password."""
    purposes = [
        name for name, is_selected in (("analyst", analyst), ("reviewer", reviewer), ("tiles", tiles)) if is_selected
    ]
    if len(purposes) > 1:
        raise UsageError("choose one of --analyst, --reviewer and --tiles.")
    db = open_database(context)
    print(admin.convert_to_external_url(admin.get_role_url(db, *purposes) if purposes else admin.get_owner_url(db)))


@db_app.command("psql", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def open_psql(
    context: typer.Context,
    arguments: Annotated[list[str] | None, typer.Argument(help="Passed on to psql.")] = None,
    analyst: Analyst = False,
) -> None:
    """Open psql, with the schema osmq on the search path."""
    db = open_database(context)
    raise typer.Exit(admin.run_psql(db, admin.get_role_url(db, "analyst") if analyst else db.url, arguments or []))


@db_app.command("start")
def start_server(context: typer.Context) -> None:
    """Start the embedded server. Other commands start it automatically."""
    server = _get_embedded_server(context)
    print(f"PostgreSQL is running on 127.0.0.1:{server.start()}, with its data in {server.home}.")


@db_app.command("stop")
def stop_server(context: typer.Context) -> None:
    """Stop the embedded server."""
    print("Stopped PostgreSQL." if _get_embedded_server(context).stop() else "PostgreSQL was not running.")


@db_app.command("list")
def list_databases(context: typer.Context) -> None:
    """List the databases on the server."""
    print_table(admin.list_databases(context.obj))


@db_app.command("drop")
def drop_database(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A database of the embedded server.  [default: --db]")] = None,
    yes: Yes = False,
) -> None:
    """Delete a database, reviews and labels too. With a URL, only osmq's schemas are dropped."""
    target = name or context.obj
    description = admin.describe_target(target)
    confirm_action(f"Delete {description}, with its reviews and labels?", yes)
    admin.drop_target(target)
    print(f"Deleted {description}.")


@db_app.command("backup")
def back_up_database(context: typer.Context, file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write all of osmq's data to one file."""
    write_backup(open_database(context), file)
    print(f"Wrote {file}.")


@db_app.command("restore")
def restore_database(
    context: typer.Context, file: Annotated[Path, typer.Argument(dir_okay=False)], yes: Yes = False
) -> None:
    """Replace osmq's data with a backup."""
    db = open_database(context)
    if has_data(db):
        confirm_action(f"Replace {admin.describe_target(context.obj)}, with its reviews and labels?", yes)
    restore_backup(db, file)
    print(f"Restored {file}.")


def _get_embedded_server(context: typer.Context) -> EmbeddedServer:
    if is_url(context.obj):
        raise UsageError("this is for the embedded server, but --db or OSMQ_DB names another one.")
    return EmbeddedServer()
