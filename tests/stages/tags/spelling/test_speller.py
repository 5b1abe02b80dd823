import pytest

from osmq.stages.tags.spelling.speller import Speller, count_typos

USAGE_COUNTS = {
    ("building", "yes"): 5_000,
    ("surface", "paved"): 900,
    ("lit", "automatic"): 400,
    ("amenity", "bar"): 900,
}


@pytest.fixture(scope="module")
def speller(trained_db):
    rows = trained_db.fetch_rows("osmq_internal.tag_dictionary")
    return Speller(USAGE_COUNTS, {(row["key"], row["value"]) for row in rows})


@pytest.mark.parametrize(
    ("tag", "usage_count", "expected"),
    [
        ("amenity=resturant", 1, "amenity=restaurant"),
        ("amenity=Fast Food", 30, "amenity=fast_food"),
        ("building=Yes", 200, "building=yes"),
        ("building=yse", 1, "building=yes"),
        ("building=appartement", 1, None),
        ("building=appartment", 1, "building=apartments"),
        ("higway=footway", 1, "highway=footway"),
        ("Building=yes", 1, "building=yes"),
        ("lit=automatc", 1, "lit=automatic"),
        ("lit=automatc", 15, None),
        ("amenity=resturant", 15, None),
        ("amenity=car", 1, None),
        ("building=garages", 1, None),
        ("building=houses", 1, None),
        ("seating=yes", 1, None),
        ("craft=printer", 1, None),
        ("barrier=wedge", 1, None),
        ("barrier=v_stile", 1, None),
        ("surface=unpaved", 1, None),
        ("building1=yes", 1, None),
        ("amenity=", 1, None),
        ("access=customer", 1, "access=customers"),
    ],
)
def test_find_correction_cases(speller, tag, usage_count, expected):
    correction = speller.find_correction(tuple(tag.split("=")), usage_count)

    assert (correction and "=".join(correction.tag)) == expected


@pytest.mark.parametrize(
    ("actual", "expected", "typo_count"),
    [
        ("Fast-Food", "fast_food", 0),
        ("bakrey", "bakery", 1),
        ("resturent", "restaurant", 2),
        ("bkarey", "bakery", None),
        ("unclassified", "classified", None),
    ],
)
def test_count_typos_cases(actual, expected, typo_count):
    assert count_typos(actual, expected) == typo_count
