from tests.stages.roadtype.road_maps import rollback_db, scored_region

__all__ = ["rollback_db", "scored_region"]
