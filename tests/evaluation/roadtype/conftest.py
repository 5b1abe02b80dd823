from tests.stages.roadtype.road_maps import scored_region

__all__ = ["scored_region"]
