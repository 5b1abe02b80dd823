"""Store the road classes and the aggregates over neighboring roads."""

import sqlalchemy as sa
from alembic import op

revision = "0004_road_features"
down_revision = "0003_findings"

NEIGHBORHOOD_COLUMNS = """
    spread_m touching_named touching_has_ref touching_oneway touching_maxspeed_kmh touching_lanes
    touching_district_traffic touching_regional_traffic touching_log_stroke touching_log_length touching_restriction
    touching_dead_ends touching_surface nearby_named nearby_log_length nearby_buildings nearby_dead_ends
    nearby_oneway nearby_maxspeed_kmh nearby_regional_traffic stroke_named stroke_has_ref stroke_oneway
    stroke_maxspeed_kmh stroke_lanes stroke_district_traffic stroke_regional_traffic stroke_bus_routes
    stroke_signals stroke_junction_gap_m stroke_buildings stroke_cut_off_share street_has_ref street_oneway
    street_maxspeed_kmh street_lanes street_district_traffic street_regional_traffic street_local_traffic
    street_bus_routes street_junction_gap_m street_log_stroke street_dead_ends higher_end_regional_traffic
    lower_end_regional_traffic higher_end_log_stroke lower_end_log_stroke higher_end_has_ref lower_end_has_ref
    higher_end_maxspeed_kmh lower_end_maxspeed_kmh traffic_above_nearby
"""


def upgrade() -> None:
    op.create_table(
        "road_classes",
        sa.Column("highway", sa.Text, primary_key=True),
        sa.Column("rank", sa.REAL, nullable=False),
        sa.Column("is_link", sa.Boolean, nullable=False),
        schema="osmq_data",
    )
    op.create_table(
        "road_neighborhoods",
        sa.Column("way_id", sa.BigInteger, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.REAL) for name in NEIGHBORHOOD_COLUMNS.split()),
        schema="osmq_data",
    )
