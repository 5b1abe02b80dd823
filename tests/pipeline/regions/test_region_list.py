import pytest

from osmq.errors import OsmqError
from osmq.pipeline.regions.region_list import Region, read_region_list


def test_read_region_list_resolves_paths_against_its_directory(tmp_path):
    (tmp_path / "no_name.sql").write_text("SELECT 1")
    (tmp_path / "regions.toml").write_text(
        '\ufeff[andorra]\n[camden]\nmap = "london.osm.pbf"\narea = "Camden"\nfollow_diffs = false\n'
        'inputs = ["rides", "https://example.invalid/a.csv"]\nchecks = ["no_name.sql"]\n'
    )

    other_inputs = str(tmp_path / "rides"), "https://example.invalid/a.csv"
    assert read_region_list(tmp_path / "regions.toml") == [
        Region("andorra", ("andorra",), None, (), {}, None, True),
        Region(
            "camden", (str(tmp_path / "london.osm.pbf"),), "Camden", other_inputs, {"no_name": "SELECT 1"}, None, False
        ),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "lists no region"),
        (b"andorra\nmalta\n", "is not TOML"),
        (b"[a]\n\xff", "is not TOML in UTF-8"),
        (b"[a]\n[a]", "twice"),
        (b'["us/georgia"]', "'us/georgia' is no valid region name"),
        (b'[a]\nfile = "a.pbf"', r"\[a\] is invalid: .*`file`"),
        (b'map = "a.pbf"', r"\[map\] is invalid"),
    ],
)
def test_read_region_list_rejects_invalid_file(tmp_path, content, expected):
    (tmp_path / "regions.toml").write_bytes(content)

    with pytest.raises(OsmqError, match=expected):
        read_region_list(tmp_path / "regions.toml")
