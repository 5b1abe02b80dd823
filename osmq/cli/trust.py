"""The commands of the trust stage."""

from typing import Annotated

import typer

from osmq.cli.app import AsJson, create_command_group, evaluate_app, open_database
from osmq.cli.evaluate import Plots, print_evaluation
from osmq.cli.listing import Limit, Output, ensure_results, print_listing
from osmq.cli.output import Format, Yes, confirm_action
from osmq.errors import OsmqError
from osmq.progress import format_count
lazy from osmq import pipeline

trust_app = create_command_group("trust", "Road scores from the edit history; erasing a contributor.")


@evaluate_app.command("trust")
def evaluate_trust(context: typer.Context, as_json: AsJson = False, plots: Plots = None) -> None:
    """Correction risk and trust against the last two years of history; the paper's Table 10."""
    db = open_database(context)
    if db.fetch_row("osmq.history"):
        # Table 10 reads the features of that stage.
        pipeline.refresh_stages(db, ["roadtype"])
    print_evaluation(context, "trust", as_json, plots)


@trust_app.command("roads")
def list_roads(
    context: typer.Context, limit: Limit = None, output: Output = Format.TABLE, as_json: AsJson = False
) -> None:
    """List the roads whose tags are likeliest to be corrected."""
    db = open_database(context)
    ensure_results(db, "trust")
    if not db.fetch_row("osmq.history"):
        raise OsmqError(pipeline.get_stage_summary(db, "trust")[-1])
    print_listing(
        lambda row_count: db.execute_script("trust/list_riskiest_roads", row_count=row_count),
        "roads with a risk",
        limit,
        output,
        as_json,
    )


@trust_app.command("erase")
def erase_contributor(
    context: typer.Context,
    uid: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="The contributor's numeric OSM user id.")],
    yes: Yes = False,
) -> None:
    """Make one contributor's edits anonymous in this database, and in all that it loads later."""
    db = open_database(context)
    confirm_action(f"Erase contributor {uid} from this database permanently?", yes)
    with db.acquire_write_lock():
        version_count = db.call_function("osmq_internal.erase_contributor", uid)
        print(f"Erased contributor {uid} from {format_count(version_count, 'version')}. Later loads omit them too.")
        if version_count:
            pipeline.ensure_stage_current(db, "trust")
