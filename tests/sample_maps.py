"""A synthetic map whose road classes follow from its layout."""

from tests.maps import MapBuilder

BLOCK_SIZE_M = 250


def build_grid_map(blocks=12):
    """Every fourth street is a main road. The others are residential, and those running east have driveways."""
    grid_map = MapBuilder()
    grid_map.way_at = {}
    for line in range(blocks + 1):
        for direction, to_position in (("East", lambda a, b: (a, b)), ("North", lambda a, b: (b, a))):
            tags = {"highway": "residential", "name": f"{direction} {line} Street"}
            if line % 4 == 2:
                tags = {"highway": "primary", "name": f"{direction} {line} Road", "lanes": "3", "maxspeed": "60"}
            for step in range(blocks):
                start, middle, end = (
                    to_position((step + part) * BLOCK_SIZE_M, line * BLOCK_SIZE_M) for part in (0, 0.5, 1)
                )
                grid_map.way_at[direction, line, step] = grid_map.add_way([start, middle, end], tags)
                if direction == "East" and line % 4 != 2:
                    grid_map.add_way([middle, (middle[0], middle[1] + 30)], highway="service", service="driveway")
    return grid_map
