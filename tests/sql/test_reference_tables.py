import json

import pytest


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('SELECT geometries FROM osmq_internal.presets WHERE tags = \'{"roller_coaster": "track"}\'', ["line"]),
        (
            "SELECT is_closed AND 'grade1' = any(known_values) FROM osmq_internal.known_keys WHERE key = 'tracktype'",
            True,
        ),
        ("SELECT count(*) FROM osmq_internal.known_tags WHERE value IN ('*', 'undefined')", 0),
        (
            'SELECT new_tags FROM osmq_internal.deprecated_tags WHERE old_tags = \'{"access": "customer"}\'',
            {"access": "customers"},
        ),
        ("SELECT 'GB' = any(countries) FROM osmq_internal.brands WHERE name = 'Greggs'", True),
    ],
)
def test_reference_data_contains_known_entries(sql, query, expected):
    assert sql(query) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [({"shop": "tea"}, True), ({"shop": "*"}, True), ({"shop": "car"}, False), ({"shop": "tea", "craft": "*"}, False)],
)
def test_matches_tag_pattern_cases(sql, pattern, expected):
    assert sql("SELECT osmq_internal.matches_tag_pattern(%s, %s)", '{"shop": "tea"}', json.dumps(pattern)) is expected
