"""Routes for labels, tag recommendations and background jobs."""

from functools import lru_cache
from typing import Annotated, Any

import psycopg
from fastapi import APIRouter, Body, HTTPException, Query
from pydantic import BaseModel, Field

from osmq import pipeline
from osmq.db import Row
from osmq.errors import UsageError
from osmq.web.context import AppContext, Context, JsonResponse, PathId
from osmq.web.jobs import JobAction
from osmq.web.pool import PooledDatabase
from osmq.web.security import TOKEN_REQUIRED_MESSAGE
lazy from osmq.stages.tags.recommend import Recommender

router = APIRouter(prefix="/api")


class LabelsRequest(BaseModel, extra="forbid"):
    labels: dict[str, str] = Field(min_length=1, max_length=10_000, description="By id, as for `osmq label`.")


class JobRequest(BaseModel, extra="forbid"):
    action: JobAction
    stage: str


@router.get("/labels/{stage}")
def list_label_queue(context: Context, stage: str, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> JsonResponse:
    """The unlabelled items whose labels would improve the model most. It needs the token."""
    return JsonResponse(_fetch_label_items(context, stage, None, limit))


@router.get("/labels/{stage}/{item_id}")
def get_label_item(context: Context, stage: str, item_id: PathId) -> JsonResponse:
    """One item, such as a slice by its slice_id or a report by its report_id. It needs the token."""
    if not (items := _fetch_label_items(context, stage, item_id, 1)):
        raise HTTPException(404, f"the stage {stage} has no item with the id {item_id}.")
    return JsonResponse(items[0])


@router.post("/labels/{stage}")
def store_labels(context: Context, stage: str, body: LabelsRequest) -> JsonResponse:
    """Store labels. The next refresh of the stage trains on them."""
    [selected_stage] = pipeline.select_stages([stage])
    if not selected_stage.store_labels:
        raise UsageError(f"the stage {stage} takes no labels.")
    labels = {key: label.lower() for key, label in body.labels.items()}
    with context.get_connection() as db:
        return JsonResponse({"stored": selected_stage.store_labels(db, labels)})


@router.delete("/labels/{stage}/{item_id}")
def delete_label(context: Context, stage: str, item_id: PathId) -> JsonResponse:
    """Delete the stored label of one item. It needs the token."""
    get_label_item(context, stage, item_id)
    with context.get_connection() as db:
        db.call_procedure(f"osmq_internal.delete_{stage}_label", item_id)
    return JsonResponse({"deleted": 1})


@router.post("/recommend")
def recommend_tags(
    context: Context, geojson: Annotated[dict[str, Any], Body()], top: Annotated[int, Query(ge=1, le=100)] = 5
) -> JsonResponse:
    """Tags for newly drawn objects: a GeoJSON FeatureCollection, feature or geometry."""
    with context.recommender_pool.connection() as connection:
        return JsonResponse(_get_recommender(context.database_url, connection).for_geojson(geojson, top))


@router.post("/job", status_code=202)
def start_job(context: Context, body: JobRequest) -> JsonResponse:
    """Refresh a stage, which retrains it, or evaluate it for the overview."""
    pipeline.select_stages([body.stage])
    if not (job := context.job_runner.start_job(body.action, body.stage)):
        raise HTTPException(409, "another job is still running.")
    return JsonResponse(job, 202)


@router.get("/job")
def get_job(context: Context) -> JsonResponse:
    """The latest job, or null. Its message can contain personal data, and is empty without the token."""
    return JsonResponse(context.get_latest_job())


@router.delete("/job")
def cancel_job(context: Context) -> JsonResponse:
    """Cancel the running job. Its stage keeps the previous results."""
    context.job_runner.terminate_job()
    return JsonResponse(context.get_latest_job())


def require_token(context: AppContext) -> None:
    if not context.is_authenticated:
        raise HTTPException(401, TOKEN_REQUIRED_MESSAGE, {"WWW-Authenticate": "Bearer"})


def _fetch_label_items(context: AppContext, stage: str, item_id: int | None, limit: int) -> list[Row]:
    require_token(context)
    with context.get_connection() as db:
        stage_names = [queue["stage"] for queue in db.fetch_rows("osmq_internal.label_queues")]
        if stage not in stage_names:
            raise UsageError(f"{stage} has no items to label. Use one of {', '.join(stage_names)}.")
        function_name = f"list_{stage}_label_queue"
        return [row[function_name] for row in db.fetch_rows(f"osmq_internal.{function_name}", (item_id, limit))]


@lru_cache(1)
def _get_recommender(database_url: str, connection: psycopg.Connection[Row]) -> Recommender:
    return Recommender(PooledDatabase(database_url, connection))
