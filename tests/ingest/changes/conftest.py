import random

import pytest

from tests.histories import HistoryBuilder


def build_random_history(seed):
    """Return six days of edits of every type, often with several to one object in a day."""
    generator, history = random.Random(seed), HistoryBuilder()
    history.add_way(1, [1, 2, 3]).add_way(2, [3, 4]).add_node(11, 50).add_node(12, 50).add_node(13, 90).add_node(14, 90)
    history.add_way(3, [11, 12, 13], {"note": "half"}).add_way(4, [13, 14, 11], {"note": "half"})
    history.add_relation(1, [("w", 3, "outer"), ("w", 4, "outer")], {"type": "multipolygon", "landuse": "grass"})
    history.add_way(5, [11, 12, 13, 11], {"building": "yes"})
    for hour in range(1, 6 * 24, 3):
        history.begin_upload(hour / 24, generator.randint(1, 4))
        way_id, node_id = generator.choice(list(history.ways)), generator.choice(list(history.nodes))
        match generator.randrange(6):
            case 0:
                history.add_node(node_id, generator.randint(0, 100))
            case 1:
                history.add_node(node_id, generator.randint(0, 100), generator.choice([{"shop": "x"}, {}]))
            case 2:
                history.add_way(100 + hour, [generator.randint(1, 4), 200 + hour])
            case 3:
                history.add_way(way_id, area=generator.choice(["yes", "no"]))
            case 4 if history.ways[way_id][-1]["visible"]:
                history.delete_way(way_id)
            case 5:
                history.add_relation(1, tags={"type": "multipolygon", "name": str(hour)})
    return history


@pytest.fixture
def random_history(request):
    return build_random_history(getattr(request, "param", 4))


@pytest.fixture
def dump_map(db):
    """`dump_map()` returns the counts and the rows of the map's tables, as a set of strings."""

    def dump_tables(extra_tables=(), ignored_columns=()):
        counts = {name: count for name, count in db.fetch_row("osmq.coverage")["counts"].items() if count}
        return {repr(sorted(counts.items()))} | {
            repr([table, *(value for name, value in row.items() if name not in ignored_columns)])
            for table in ("nodes", "points", "ways", "relations", "relation_members", *extra_tables)
            for row in db.fetch_rows(f"osmq_data.{table}")
        }

    return dump_tables
