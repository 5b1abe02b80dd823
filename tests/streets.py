"""Made-up persons and streets for the tests of the stage etymology."""

from osmq import pipeline
from tests.maps import MapBuilder
from tests.wikidata_items import COMPOSER, FEMALE, build_item, build_person, load_items

KEY = "name:etymology:wikidata"
NEAR_TOWN = 901
FAR_TOWN = 902
ITEMS = [
    build_item(NEAR_TOWN, "Hierstadt", P625=(10.0, 50.0)),
    build_item(FAR_TOWN, "Fernstadt", P625=(-3.0, 41.0)),
    build_person(1, "Johann Wolfgang von Goethe", 1749, 1832, 100, P19=NEAR_TOWN),
    build_person(2, "George Sand", 1804, 1876, 80, P21=FEMALE, P19=FAR_TOWN, P20=FAR_TOWN),
    build_person(3, "Clara Schumann", 1819, 1896, 60, P21=FEMALE, P106=COMPOSER, P19=NEAR_TOWN),
    build_person(4, "Kanye West", 1977, None, 100, P19=FAR_TOWN),
    build_person(5, "Anton Zirnbald", sitelink_count=8, P19=NEAR_TOWN, P20=NEAR_TOWN),
    build_person(6, "Pedro Zirnbald", sitelink_count=14, P19=FAR_TOWN, P20=FAR_TOWN),
    build_person(7, "Ludwig Uhland", 1787, 1862, P19=NEAR_TOWN),
    build_person(8, "Karl Marx", 1818, 1883, 100, P19=NEAR_TOWN),
]


def add_street(builder, name, tag=None, east=0, row=None, other_tags=None):
    north = 120 * (len(builder.ways) if row is None else row)
    tags = ({KEY: tag} if tag else {}) | (other_tags or {})
    return builder.add_way([(east, north), (east + 200, north)], tags, highway="residential", name=name)


def build_map(*names):
    builder = MapBuilder()
    for name in names:
        add_street(builder, name)
    return builder


def refresh_stage(db):
    [state] = pipeline.refresh_stages(db, ["etymology"])
    assert state.status == "done", state.message


def load_and_refresh(db, directory, builder, items=ITEMS):
    builder.load(db, directory)
    load_items(db, directory, items)
    refresh_stage(db)


def fetch_by_name(db, view, *columns, **filters):
    """Return, by street name, the value of one column or a tuple of several."""
    rows = db.fetch_rows(view, **filters)
    return {row["name"]: tuple(map(row.get, columns)) if columns[1:] else row[columns[0]] for row in rows}


def review_finding(db, name, verdict):
    db.call_function("osmq.review", [db.fetch_row("osmq.findings", name=name)["finding_id"]], verdict)


def fetch_edits(db, name):
    rows = db.fetch_rows("osmq.finding_edits", finding_id=db.fetch_row("osmq.findings", name=name)["finding_id"])
    return sorted((row["osm_type"], row["osm_id"], row["key"], row["old_value"], row["new_value"]) for row in rows)
