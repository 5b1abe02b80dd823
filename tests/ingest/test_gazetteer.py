import zipfile

import pytest

from osmq.errors import OsmqError
from osmq.ingest import gazetteer
from osmq.ingest.gazetteer.places import GazetteerFile, read_gazetteer

TOWN = "1\tWāling\tWaling\tWalling,WLG\t27.98\t83.77\tP\tPPL\tNP\t\t\t\t\t\t21867\t\t769\tAsia/Kathmandu\t2013-05-21\n"
POSTAL = "AU\t4000\tSpring Hill\tQueensland\tQLD\t\t\t\t\t-27.465\t153.02\t\n"


def test_read_gazetteer_geonames_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "NP.zip", "w") as archive:
        archive.writestr("readme.txt", "Read me")
        archive.writestr("NP.txt", TOWN)
    assert gazetteer.can_read(tmp_path / "NP.zip")
    file = read_gazetteer(tmp_path / "NP.zip")
    assert (file.columns["name"], file.columns["latitude"][0], file.place_count) == (
        ["Wāling", "Waling", "Walling"],
        27.98,
        1,
    )


@pytest.mark.parametrize(
    "content", [POSTAL + POSTAL.replace("-27.465", ""), "Name;Lon;Lat\nSpring Hill;153,02;-27,465\nNowhere;;\n"]
)
def test_read_gazetteer_counts_rows_without_position(content, tmp_path):
    (tmp_path / "places.txt").write_text(content)
    columns = {"name": ["Spring Hill"], "longitude": [153.02], "latitude": [-27.465], "radius_m": [10_000]}
    assert read_gazetteer(tmp_path / "places.txt") == GazetteerFile(columns, 1, 1, "utf-8")


def test_read_gazetteer_rejects_other_table(tmp_path):
    (tmp_path / "a.txt").write_text("id,text\n1,help\n")
    assert not gazetteer.can_read(tmp_path / "a.txt")
    with pytest.raises(OsmqError, match="no name column"):
        read_gazetteer(tmp_path / "a.txt")
