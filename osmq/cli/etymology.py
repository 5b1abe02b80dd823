"""osmq ingest wikidata, and osmq evaluate etymology."""

from typing import Annotated

import typer

from osmq.cli.app import AsJson, Scheduler, evaluate_app, ingest_app, open_database, use_scheduler
from osmq.cli.evaluate import Plots, print_evaluation
from osmq.cli.ingest import EncodingOption
from osmq.cli.output import print_lines
from osmq.errors import UsageError
lazy from osmq.ingest import wikidata
lazy from osmq.ingest.inputs import list_input_files, resolve_input_path
lazy from osmq.ingest.wikidata.link_counts import load_link_counts
lazy from osmq.ingest.wikidata.sparql import SparqlClient
lazy from osmq.stages.etymology.search_terms import build_region_search

# The service at query.wikidata.org is announced to degrade from February 2027, and to end in June 2027.
_DEFAULT_ENDPOINT = "https://query-next.wikidata.org/sparql"


@ingest_app.command("wikidata")
def ingest_wikidata(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(help="The JSON dump or parts of it, plain, gz or bz2: files, directories or URLs."),
    ] = None,
    online: Annotated[
        bool, typer.Option("--online", help="Query a SPARQL service for the loaded streets' candidates.")
    ] = False,
    endpoint: Annotated[
        str, typer.Option(envvar="OSMQ_SPARQL_ENDPOINT", metavar="URL", help="The service that --online queries.")
    ] = _DEFAULT_ENDPOINT,
    contact: Annotated[
        str, typer.Option(envvar="OSMQ_CONTACT", help="Your e-mail address or web page, which the service requires.")
    ] = "",
    link_counts: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table with the columns qid and links, for the paper's method.")
    ] = None,
    encoding: EncodingOption = None,
    scheduler: Scheduler = None,
) -> None:
    """Load persons, places and streets from Wikidata. Loads accumulate."""
    if not (inputs or online or link_counts):
        raise UsageError("give a Wikidata dump, or --online to query a SPARQL service.")
    client = SparqlClient(endpoint, contact) if online else None
    paths = [path for argument in inputs or () for path in list_input_files(resolve_input_path(argument), "wikidata")]
    db = open_database(context)
    if link_counts:
        print_lines(load_link_counts(db, resolve_input_path(link_counts), encoding))
    if paths:
        with use_scheduler(context, scheduler):
            print_lines(wikidata.load_files(db, paths))
    if client:
        print_lines(wikidata.load_online(db, client, build_region_search(db)))


@evaluate_app.command("etymology")
def evaluate_etymology(
    context: typer.Context,
    as_json: AsJson = False,
    plots: Plots = None,
    trees: Annotated[int, typer.Option(min=1, help="The size of the paper's forest; fewer trees are faster.")] = 1_300,
) -> None:
    """Links from streets to persons."""
    print_evaluation(context, "etymology", as_json, plots, tree_count=trees)
