"""The real traces of the benchmarks, each with its map as the matcher reads it."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osmq.db.connection import connect_to_embedded_server, create_scratch_database
from osmq.evaluation.traces.scenario_runner import WayTags, read_way_tags
from osmq.ingest.osm.load import load_map
from osmq.ingest.traces.cleaning import split_into_slices
from osmq.ingest.traces.formats import read_tracks
from osmq.ingest.traces.sources import Source
from osmq.ingest.traces.track import Track
from osmq.stages.traces.hmm.graph import Edges, LocalProjection
from osmq.stages.traces.network import read_edges


@dataclass(frozen=True)
class TraceRecord:
    """`for_tuning` marks the records on which settings were chosen; all others are held out."""

    name: str
    mode: str
    map_file: Path
    trace_file: Path
    truth_file: Path | None = None
    for_tuning: bool = False

    def read_track(self) -> Track:
        return _read_merged_track(self.trace_file)

    def read_parts(self) -> list[np.ndarray]:
        """Return the cleaned points of each continuous part, as longitude, latitude and seconds."""
        slices = split_into_slices(self.read_track(), self.mode)
        groups = [
            [trace_slice.points for trace_slice in slices if trace_slice.part_index == part]
            for part in range(slices[-1].part_index + 1)
        ]
        return [np.vstack([first, *(points[1:] for points in rest)]) for first, *rest in groups]

    def read_true_route(self) -> np.ndarray | None:
        return self.truth_file and _read_merged_track(self.truth_file).points[:, :2]

    def create_projection(self) -> LocalProjection:
        return LocalProjection.from_position(*self.read_track().points[0, :2])


def list_kubicka_records(shared: Path) -> list[TraceRecord]:
    directory = shared / "data" / "traces" / "kubicka2015"
    modes = {"motor?": "car", "bike?": "bike", "foot?": "foot"}
    return [
        TraceRecord(
            f"kubicka-{row['record']}",
            modes[row["mode_guessed_from_speed"]],
            *(directory / row["record"] / name for name in ("network.osm.pbf", "track.csv.gz", "truth.csv.gz")),
            for_tuning=int(row["record"]) % 3 == 1,
        )
        for row in csv.DictReader((directory / "index.tsv").read_text().splitlines(), delimiter="\t")
    ]


def list_other_records(shared: Path) -> list[TraceRecord]:
    traces, maps = shared / "data" / "traces", shared / "data" / "osm"
    lille = traces / "lille-be"
    san_francisco = traces / "sf-pgmapmatch"
    heidelberg = maps / "heidelberg-roads-2017.osm.pbf"
    return [
        TraceRecord(
            "lille-be", "bike", lille / "lille-be-2019.osm.pbf", lille / "ride.gpx", lille / "expected.geojson"
        ),
        TraceRecord("london", "bike", maps / "london-northern-line-2026.osm.pbf", traces / "london" / "ride.gpx"),
        *(
            TraceRecord(
                f"heidelberg-{n}", "foot", heidelberg, traces / "heidelberg" / f"trace{n}.gpx", for_tuning=n <= 2
            )
            for n in range(1, 6)
        ),
        *(
            TraceRecord(
                f"san-francisco-{n}", "car", san_francisco / "network.osm.pbf", san_francisco / f"testtrace_{n}.gpx"
            )
            for n in (36, 65)
        ),
    ]


def iter_record_networks(records: list[TraceRecord]) -> Iterator[tuple[TraceRecord, Edges, WayTags]]:
    loaded_map = None
    with connect_to_embedded_server() as server, create_scratch_database(server) as db:
        for record in records:
            if record.map_file != loaded_map:
                load_map(db, [loaded_map := record.map_file], replace=True)
            edges = read_edges(db, record.mode, None)
            yield record, edges, read_way_tags(db, edges.way_id)


def _read_merged_track(path: Path) -> Track:
    tracks = read_tracks(Source(path))
    return Track(np.vstack([track.points for track in tracks]))
