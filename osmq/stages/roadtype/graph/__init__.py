"""The road graph and its searches. Nothing here depends on road classes or on the database."""

from osmq.stages.roadtype.graph.road_graph import RoadGraph

__all__ = ["RoadGraph"]
