"""Routes for tiles, the page's configuration and the overview."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from osmq import __version__, pipeline
from osmq.db import Row
from osmq.findings import Status
from osmq.web.context import Context, JsonResponse
from osmq.web.findings_api import TileFilterParams
from osmq.web.tile_features import fetch_nearest_feature

_MAX_ZOOM = 22
_OVERVIEW_SCRIPTS = {
    "kinds": "publish/count_by_kind",
    "districts": "publish/count_by_district",
    "days": "publish/count_by_day",
    "honoured": "etymology/list_honoured",
    "evaluations": "publish/list_evaluations",
}

router = APIRouter()


@router.get("/tiles/{layer}/{z}/{x}/{y}", response_class=Response)
def get_tile(
    context: Context, layer: str, z: int, x: int, y: int, params: Annotated[TileFilterParams, Query()]
) -> Response:
    """A vector tile. The filter applies to the layer "findings"."""
    if not (0 <= z <= _MAX_ZOOM and 0 <= x < 2**z and 0 <= y < 2**z):
        raise HTTPException(404, f"there is no tile {z}/{x}/{y}.")
    with context.get_connection() as db:
        layers = sorted(row["layer"] for row in db.fetch_rows("osmq_internal.tile_layers"))
        if layer not in layers:
            raise HTTPException(404, f"there is no layer {layer}. The layers are {', '.join(layers)}.")
        if layer == "findings":
            [row] = db.execute_script("publish/get_findings_tile", z=z, x=x, y=y, query=params.to_tile_query())
            tile = row["tile"]
        else:
            tile = db.call_function(f"osmq.{layer}_tile", z, x, y)
    return Response(tile, media_type="application/vnd.mapbox-vector-tile")


@router.get("/api/features/{layer}")
def get_feature(
    context: Context,
    layer: str,
    lon: Annotated[float, Query(ge=-180, lt=180)],
    lat: Annotated[float, Query(ge=-85, le=85)],
) -> JsonResponse:
    """The exact values of the feature of a stage's tile layer that is nearest to a position."""
    with context.get_connection() as db:
        if not db.fetch_rows("osmq_internal.map_layers", tile_layer=layer):
            raise HTTPException(404, f"no stage has the layer {layer}.")
        if not (properties := fetch_nearest_feature(db, layer, lon, lat)):
            raise HTTPException(404, f"the layer {layer} has no feature near {lon:.5f}, {lat:.5f}.")
    return JsonResponse(properties)


@router.get("/api/places")
def list_places(context: Context) -> JsonResponse:
    """The districts and settlements, by name. Each `key` is a value for the filter `place`."""
    with context.get_connection() as db:
        return JsonResponse(db.execute_script("publish/list_places"))


@router.get("/api/region")
def get_region(context: Context) -> JsonResponse:
    """What is loaded, the state of each stage, and the kinds, legends, layers and label queues that they declare."""
    with context.get_connection() as db:
        [region] = db.execute_script("publish/describe_region")
        stages = {stage.name: stage for stage in pipeline.select_stages()}
        states = [pipeline.get_stage_state(db, stage) for stage in stages.values()]
        label_queues = db.fetch_rows("osmq_internal.label_queues")
        kinds = db.fetch_rows("osmq.finding_kinds")
        collects_regions = bool(db.fetch_row("osmq.regions"))
    for queue in label_queues:
        choices = stages[queue["stage"]].label_choices.items()
        queue["choices"] = [{"label": label, "caption": caption} for label, caption in choices]
    return JsonResponse(
        {
            **region,
            "stages": [_serialize_stage_state(state, context.is_authenticated) for state in states],
            "kinds": kinds,
            "collects_regions": collects_regions,
            "label_queues": label_queues,
            "version": __version__,
            "tile_url": context.tile_url,
            "imagery_url": context.imagery_url,
            "reviewer": context.reviewer,
            "is_authenticated": context.is_authenticated,
        }
    )


@router.get("/api/overview")
def get_overview(context: Context) -> JsonResponse:
    """Finding counts by kind, district and day, whom the streets honour, and the last evaluation of each stage."""
    with context.get_connection() as db:
        overview = {name: db.execute_script(script) for name, script in _OVERVIEW_SCRIPTS.items()}
    totals = {
        status.value: sum(row[status] for row in overview["kinds"]) for status in Status if status != Status.WITHDRAWN
    }
    return JsonResponse({**overview, "totals": totals})


@router.get("/api/plot", response_class=Response)
def get_plot(context: Context, stage: str, name: str) -> Response:
    """One of an evaluation's plot_names, as PNG."""
    with context.get_connection() as db:
        rows = db.execute_script("publish/get_plot", stage=stage, name=name)
    if not rows:
        raise HTTPException(404, f"the stage {stage} has no plot {name}.")
    return Response(rows[0]["png"], media_type="image/png")


def _serialize_stage_state(state: pipeline.StageState, is_authenticated: bool) -> Row:
    # An error message can name an input file or quote its content.
    is_hidden = state.status == "failed" and not is_authenticated
    message = "failed: `osmq status` shows the error" if is_hidden else state.message
    return {"stage": state.stage, "condition": state.status, "message": message}
