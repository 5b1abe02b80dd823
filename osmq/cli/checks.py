"""osmq check."""

from typing import Annotated

import typer

from osmq.cli.app import AsJson, create_command_group, open_database
from osmq.cli.ingest import EncodingOption
from osmq.cli.listing import Output
from osmq.cli.output import Format, print_rows
from osmq.progress import format_count, log_message
lazy from osmq.ingest.inputs import resolve_input_path
lazy from osmq.ingest.tabular.decoding import decode_text
lazy from osmq.stages.checks import definitions

check_app = create_command_group("check", "Your own checks: SELECT statements whose rows become findings.")

CheckName = Annotated[str, typer.Argument(help="The name of the check, which is the kind of its findings.")]


@check_app.command("add")
def add_check(
    context: typer.Context,
    name: CheckName,
    file: Annotated[str, typer.Argument(help="One SELECT over the public views, with osm_type, osm_id and reason.")],
    encoding: EncodingOption = None,
) -> None:
    """Validate, store and run a check. It replaces one with the same name."""
    path = resolve_input_path(file)
    query, _ = decode_text(path.read_bytes(), path.name, encoding)
    db = open_database(context)
    definitions.add_check(db, name, query)
    [check] = db.fetch_rows("osmq.checks", name=name)
    row_count = format_count(check["row_count"], "row")
    print(f"Added {name}: {row_count}. `osmq findings --kind {name}` lists them, and every refresh runs it again.")
    if check["skipped_count"]:
        log_message(f"Skipped {format_count(check['skipped_count'], 'row')} whose object is not on the map.")


@check_app.command("list")
def list_checks(context: typer.Context, output: Output = Format.TABLE, as_json: AsJson = False) -> None:
    """List the checks, with the outcome of their last run."""
    rows = sorted(open_database(context).fetch_rows("osmq.checks"), key=lambda row: row["name"])
    if not as_json and output == Format.TABLE:
        rows = [{name: row[name] for name in ("name", "row_count", "error", "description")} for row in rows]
    print_rows(rows, Format.JSON if as_json else output)
    if not rows:
        log_message("There are no checks. `osmq check add NAME FILE.sql` adds one.")


@check_app.command("remove")
def remove_check(context: typer.Context, name: CheckName) -> None:
    """Delete a check and its findings. Their reviews stay."""
    definitions.remove_check(open_database(context), name)
    print(f"Removed {name} and its findings.")
