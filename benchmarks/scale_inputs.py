"""The inputs of each size. The tiled maps, rides, persons and reports are copies or simulations, for timing only."""

import csv
import json
import math
import random
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from common import create_tiled_extract, get_cached_file
from isal import igzip
from traces_data import TraceRecord, iter_record_networks

from osmq.evaluation.traces.simulation import simulate_traces
from osmq.ingest.tabular import read_table
from osmq.stages.traces.hmm.graph import LocalProjection
from osmq.stages.traces.hmm.matcher import Matcher

# The extract of each size, and the number of its copies.
SIZES = {
    "village": ("world/manila-2024", 1),
    "camden": ("osm/london-camden-2021", 1),
    "sanaa": ("world/sanaa-2026", 1),
    "camden-12x": ("osm/london-camden-2021", 12),
    "sanaa-12x": ("world/sanaa-2026", 12),
    "12x": ("osm/liechtenstein-2022", 12),
    "120x": ("osm/liechtenstein-2022", 120),
}
POINTS_PER_UNIT, REPORTS_PER_UNIT = 50_000, 4_200
# The file of persons is that of the middle size.
_UNITS_PER_PERSON_FILE = 12
_TILE_DEGREES = 0.4
_FIX = '<trkpt lat="{:.7f}" lon="{:.7f}"><ele>110.2</ele><time>{}Z</time></trkpt>\n'
_ITEM_ID = re.compile(rb'"id":"Q(\d+)"')


@dataclass(frozen=True)
class Inputs:
    """The files of one of SIZES. Each is built on first use."""

    shared: Path
    size: str

    @property
    def map(self) -> Path:
        base_path, copies = self._get_base_path(), SIZES[self.size][1]
        if copies == 1:
            return base_path
        return create_tiled_extract(self.shared, base_path.name, copies, base_path.parent.name)

    @property
    def rides(self) -> Path:
        return get_cached_file(f"{self.size}-rides", partial(_write_rides, self._get_base_path(), SIZES[self.size][1]))

    @property
    def persons(self) -> Path:
        source, copies = self.shared / "data" / "etymology" / "persons.jsonl.gz", SIZES[self.size][1]
        return get_cached_file(f"{copies}x-persons.json.gz", partial(_write_persons, source, copies))

    @property
    def reports(self) -> Path:
        source, copies = self.shared / "data" / "reports" / "ushahidi" / "nepal-2015-v2.csv", SIZES[self.size][1]
        return get_cached_file(f"{copies}x-reports.csv", partial(_write_reports, source, REPORTS_PER_UNIT * copies))

    @property
    def gazetteer(self) -> Path:
        return self.shared / "data" / "reports" / "gazetteer" / "geonames_cities1000_NP.txt"

    def _get_base_path(self) -> Path:
        return self.shared / "data" / f"{SIZES[self.size][0]}.osm.pbf"


def _write_rides(base: Path, units: int, output_directory: Path) -> None:
    """Bike rides at one fix a second; the same ones on each tile of the map."""
    [(_, edges, _)] = iter_record_networks([TraceRecord("base", "bike", base, base)])
    matcher = Matcher(edges, LocalProjection.from_position(*edges.lonlat.mean(axis=0)), "bike")
    rng, simulated = np.random.default_rng(0), []
    while sum(len(ride.xy) for ride in simulated) < POINTS_PER_UNIT:
        simulated += [ride for ride in simulate_traces(matcher, 5, rng, (1,)) if not np.isnan(ride.seconds[0])]
    output_directory.mkdir()
    for copy in range(units):
        row, column = divmod(copy, math.ceil(math.sqrt(units)))
        for index, ride in enumerate(simulated):
            positions = matcher.projection.unproject_points(ride.xy) + np.array([column, -row]) * _TILE_DEGREES
            lon, lat = positions.T.tolist()
            fixes = "".join(map(_FIX.format, lat, lon, ride.seconds.astype("datetime64[s]").astype(str), strict=True))
            gpx = f"<gpx><trk><type>cycling</type><trkseg>{fixes}</trkseg></trk></gpx>"
            (output_directory / f"{copy}-{index}.gpx").write_text(gpx)


def _write_persons(source: Path, units: int, target: Path) -> None:
    """Every twelfth line, the file, or ten copies of it under other ids."""
    with igzip.open(target, "wb", 1) as output_file:
        for copy in range(math.ceil(units / _UNITS_PER_PERSON_FILE)):
            with igzip.open(source) as lines:
                for index, line in enumerate(lines):
                    if index % _UNITS_PER_PERSON_FILE < units and (match := _ITEM_ID.search(line)):
                        new_id = b'"id":"Q%d"' % (int(match[1]) + copy * 10**10)
                        output_file.write(line[: match.start()] + new_id + line[match.end() :])


def _write_reports(source: Path, count: int, target: Path) -> None:
    """Halves of two real reports joined, with a moved point."""
    table, rng = read_table(source, ["DESCRIPTION", "LATITUDE"]), random.Random(0)
    rows = [dict(zip(table.header, cells, strict=True)) for cells in zip(*table.columns, strict=True)]
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, table.header)
        writer.writeheader()
        for index in range(count):
            row, other = rng.sample(rows, 2)
            start, end = row["DESCRIPTION"].split(), other["DESCRIPTION"].split()
            text = " ".join([*start[: len(start) // 2], f"place{rng.randrange(count)}", *end[len(end) // 2 :]])
            latitude = f"{float(row['LATITUDE']) + rng.gauss(0, 0.02):.6f}"
            writer.writerow({**row, "ID": index, "DESCRIPTION": text, "LATITUDE": latitude})


def write_drawing(target: Path, lon: float, lat: float) -> dict:
    corners = [[lon + east * 2e-4, lat + north * 1e-4] for east, north in ((1, 1), (2, 1), (2, 2), (1, 2), (1, 1))]
    drawing = {"type": "Polygon", "coordinates": [corners]}
    target.write_text(json.dumps(drawing))
    return drawing
