"""The stage registry, the planning and running of a refresh, and the update loop."""

from osmq.pipeline.planning import StageState
from osmq.pipeline.registry import select_stages
lazy from osmq.pipeline.runner import ensure_stage_current, refresh_stages
lazy from osmq.pipeline.states import describe_failures, get_stage_state, get_stage_summary

__all__ = [
    "StageState",
    "describe_failures",
    "ensure_stage_current",
    "get_stage_state",
    "get_stage_summary",
    "refresh_stages",
    "select_stages",
]
