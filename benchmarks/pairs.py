"""The dated pairs of maps on which findings are backtested, and the models that leave each place out."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from common import CACHE_DIRECTORY, get_cached_file

# A build script writes the model that leaves out PLACE to HELD_OUT_DIRECTORY/PLACE/STAGE/FILE.
HELD_OUT_DIRECTORY = CACHE_DIRECTORY / "held-out"


@dataclass(frozen=True)
class Pair:
    """`earlier` and `later` are paths below the data directory; "@DATE" selects that date of a history file."""

    place: str
    years: str
    earlier: str
    later: str

    @property
    def name(self) -> str:
        return f"{self.place}-{self.years}"

    def get_paths(self, data_directory: Path) -> tuple[Path, Path]:
        return _get_snapshot(data_directory, self.earlier), _get_snapshot(data_directory, self.later)


PAIRS = (
    Pair("albany", "2014-2018", "osm/albany-2018.osh.pbf@2014-06-01", "osm/albany-2018.osh.pbf@2019-01-01"),
    Pair("andorra", "2013-2017", "dated/andorra-2013-05.osm.pbf", "osm/andorra-2017.osh.pbf@2018-01-01"),
    Pair("andorra", "2017-2021", "osm/andorra-2017.osh.pbf@2018-01-01", "osm/andorra-2021.osm.pbf"),
    Pair("andorra", "2021-2025", "osm/andorra-2021.osm.pbf", "dated/andorra-2025-01.osm.pbf"),
    Pair("cyberjaya", "2014-2017", "osm/cyberjaya-2017.osh.pbf@2014-06-01", "osm/cyberjaya-2017.osh.pbf@2018-01-01"),
    Pair(
        "equatorial-guinea",
        "2014-2017",
        "osm/equatorial-guinea-2017.osh.pbf@2014-06-01",
        "osm/equatorial-guinea-2017.osh.pbf@2018-01-01",
    ),
    Pair("liechtenstein", "2015-2019", "dated/liechtenstein-2015-07.osm.pbf", "dated/liechtenstein-2019-11.osm.pbf"),
    Pair("liechtenstein", "2019-2022", "dated/liechtenstein-2019-11.osm.pbf", "osm/liechtenstein-2022.osm.pbf"),
    Pair("maldives", "2017-2023", "osm/maldives-2017.osh.pbf@2018-01-01", "dated/maldives-2023-05.osm.pbf"),
    Pair("malta", "2016-2018", "osm/malta-2016.osm.pbf", "dated/malta-2018-08.osm.pbf"),
)


def _get_snapshot(data_directory: Path, source: str) -> Path:
    """Return the file that `source` names. A date of a history file is extracted with osmium-tool."""
    relative_path, _, date = source.partition("@")
    path = data_directory / relative_path
    if not date:
        return path
    command = [
        "osmium",
        "time-filter",
        str(path),
        f"{date}T00:00:00Z",
        "--overwrite",
        "--output-format=pbf",
        "--output",
    ]
    name = f"{path.name.partition('.')[0]}-at-{date}.osm.pbf"
    return get_cached_file(name, lambda output_path: subprocess.run([*command, output_path], check=True))
