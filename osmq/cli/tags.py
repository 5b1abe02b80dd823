"""The commands of the tag stage."""

from pathlib import Path
from typing import Annotated

import typer

from osmq.cli.app import AsJson, app, evaluate_app, open_database
from osmq.cli.evaluate import Plots, print_evaluation
from osmq.cli.output import print_json, print_table
from osmq.errors import OsmqError
from osmq.progress import log_message
lazy from osmq.ingest.drafts import read_drafts
lazy from osmq.stages.consistency.drafts import suggest_draft_values
lazy from osmq.stages.tags.recommend import Recommender


@app.command("recommend")
def recommend_tags(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="An .osm file as JOSM saves it, or GeoJSON.")],
    top: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="How many tags for each object.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Suggest tags for newly drawn objects, with the loaded map as their surroundings."""
    db = open_database(context)
    drafts = Recommender(db).for_file(file.expanduser(), top)
    categories = [draft["suggestions"][0]["tag"] if draft["suggestions"] else "" for draft in drafts]
    for draft, values in zip(
        drafts, suggest_draft_values(db, read_drafts(db, file.expanduser()), categories), strict=True
    ):
        draft["values"] = values
    for draft in drafts:
        if draft["problem"]:
            log_message(f"Skipping {draft['id']}: {draft['problem']}.")
    if all(draft["problem"] for draft in drafts):
        raise OsmqError(f"no object in {file.name} has a usable geometry. The causes are listed above.")
    if as_json:
        print_json(drafts)
        return
    print_table(
        [
            {"object": "" if rank else draft["id"], "name": "" if rank else draft["name"], **suggestion}
            for draft in drafts
            for rank, suggestion in enumerate(draft["suggestions"])
        ]
    )
    if value_rows := [{"object": draft["id"], **value} for draft in drafts for value in draft["values"]]:
        print("\nLikely values of further keys:")
        print_table(value_rows)


@evaluate_app.command("tags")
def evaluate_tags(
    context: typer.Context,
    ablation: Annotated[
        bool, typer.Option("--ablation", help="Also the paper's SVM on each group of features.")
    ] = False,
    as_json: AsJson = False,
    plots: Plots = None,
) -> None:
    """Suggested tags, against those that objects have."""
    print_evaluation(context, "tags", as_json, plots, ablation=ablation)
