"""pgMapMatch, the paper's matcher, as a second engine. It is not on PyPI, so the user's copy is imported."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import psycopg
import shapely
from psycopg.rows import tuple_row

from osmq.db import Database
from osmq.db.composition import SRID
from osmq.errors import OsmqError
from osmq.stages.traces.hmm.graph import compute_cumulative_distance
from osmq.stages.traces.hmm.legs import LEG
from osmq.stages.traces.hmm.matcher import Matcher, Route
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK
from osmq.stages.traces.network import build_edge_lines
from osmq.stages.traces.reading import TracePart

DEFAULT_METERS_PER_SECOND = {"foot": 1.5, "bike": 5.0, "car": 12.0}

_INSTALL_HINT = (
    "Clone https://github.com/amillb/pgMapMatch into a directory on PYTHONPATH, copy its config_template.py to "
    "config.py, and run: pip install pandas psycopg2-binary six. `osmq refresh --matcher osmq` needs none of this."
)
_PGROUTING_HINT = (
    "pgMapMatch needs pgRouting, which this database server lacks. Use --db with the URL of one that has it, such as "
    "Docker's pgrouting/pgrouting, or Debian's PostgreSQL with the package postgresql-VERSION-pgrouting."
)


def load_pgmapmatch(db: Database) -> ModuleType:
    """Import and configure pgMapMatch, and enable pgRouting. Raise OsmqError if either is unavailable."""
    error_messages = []
    try:
        package = import_module("pgMapMatch")
    # Without its config.py it raises Warning.
    except (ImportError, Warning) as error:
        error_messages.append(f"pgMapMatch cannot be imported ({error}). {_INSTALL_HINT}")
    if not db.fetch_row("pg_catalog.pg_available_extensions", name="pgrouting"):
        error_messages.append(_PGROUTING_HINT)
    if error_messages:
        raise OsmqError("\n".join(error_messages))
    try:
        db.execute_script("traces/create_pgrouting")
    except psycopg.errors.InsufficientPrivilege as error:
        raise OsmqError(
            "pgMapMatch needs pgRouting. Ask the administrator to run: CREATE EXTENSION pgrouting;"
        ) from error
    # Its default, reverse_co, is passed to pgRouting, which ignores that column and treats every street as one-way.
    package.mapmatcher.travelCostReverseCol = "reverse_cost"
    return package


def create_osm2po_tables(db: Database, matcher: Matcher, trace_ids: list[int], srid: int) -> int:
    """Create pgMapMatch's temporary tables, and return the street count. A street's id is its edge index plus 1."""
    edges, head = matcher.edges, matcher.graph.head
    indices = np.flatnonzero(edges.is_closed == 0)
    db.execute_script(
        "traces/create_pgmapmatch_tables",
        ids=indices + 1,
        sources=head[2 * indices + 1] + 1,
        targets=head[2 * indices] + 1,
        oneways=edges.oneway[indices],
        max_speeds_kmh=edges.max_kmh[indices],
        lines=shapely.to_wkb(shapely.set_srid(build_edge_lines(edges, indices), SRID), hex=True, include_srid=True),
        trace_ids=trace_ids,
        srid=srid,
        meters_per_second=DEFAULT_METERS_PER_SECOND[matcher.mode],
    )
    return len(indices)


class _ConnectionAdapter:
    """pgMapMatch's connection interface on osmq's connection, whose transaction has the temporary tables."""

    def __init__(self, db: Database) -> None:
        self._connection = db.connection

    def execfetch(self, statement: str) -> list[tuple[Any, ...]]:
        with self._connection.transaction():
            return self._connection.cursor(row_factory=tuple_row).execute(statement, prepare=False).fetchall()


@dataclass(frozen=True)
class _PgMapMatchRoute(Route):
    """A route with the line that pgMapMatch returned for each slice, on which the measures are computed."""

    slice_lines: dict[int, list[np.ndarray]]  # by the slice's first fix

    def get_slice_lines(self, first_fix: int, last_fix: int) -> list[np.ndarray]:
        return self.slice_lines[first_fix]


class PgMapMatch:
    """Matches each slice separately and with the package's own parameters, as in the paper."""

    def __init__(self, db: Database, matcher: Matcher, trace_ids: list[int]) -> None:
        package, projection = load_pgmapmatch(db), matcher.projection
        self._db, self._matcher = db, matcher
        self._utm_srid = (32601 if projection.lat >= 0 else 32701) + int(projection.lon + 180) // 6 % 60
        street_count = create_osm2po_tables(db, matcher, trace_ids, self._utm_srid)
        with _use_compatibility_settings():
            tables = "pg_temp.osm2po_streets", "pg_temp.osm2po_slices", "slice_id", "line"
            self._engine: Any = (
                package.mapMatcher(*tables, db=_ConnectionAdapter(db), verbose=False) if street_count else None
            )

    def match_part(self, part: TracePart) -> Route:
        distances = compute_cumulative_distance(part.xy)
        legs: list[tuple[int, float, float]] = []
        slice_lines, slice_offsets = {}, [0.0]
        for slice_id, (first, last) in zip(part.slice_ids.tolist(), part.slice_ranges, strict=True):
            edges, line = self._match_slice(slice_id)
            slice_lines[first] = [] if line is None else [line]
            slice_legs = (
                [(OFF_NETWORK, 0.0, distances[last] - distances[first])]
                if line is None
                else self._build_legs(edges, line)
            )
            slice_offsets.append(slice_offsets[-1] + sum(end - start for _, start, end in slice_legs))
            # An edge that spans a slice boundary counts as one pass.
            if legs and legs[-1][0] == slice_legs[0][0] != OFF_NETWORK and legs[-1][2] <= slice_legs[0][2]:
                slice_legs[0] = (slice_legs[0][0], legs.pop()[1], slice_legs[0][2])
            legs += slice_legs
        return _PgMapMatchRoute(
            self._matcher.graph,
            np.array(legs, LEG),
            np.interp(distances, distances[part.slice_boundaries], slice_offsets),
            slice_lines,
        )

    def _match_slice(self, slice_id: int) -> tuple[list[int], np.ndarray | None]:
        if self._engine is None:
            return [], None
        try:
            with _use_compatibility_settings():
                self._engine.matchPostgresTrace(slice_id)
                wkt = self._engine.getMatchAsWKT() if self._engine.matchStatus == 0 else None
        # pgMapMatch raises on some slices. Those are stored without a route, and get the cause "matcher".
        except AssertionError, LookupError, ValueError, psycopg.ProgrammingError, psycopg.InternalError:
            wkt = None
        if not wkt or "EMPTY" in wkt or not wkt.startswith("LINESTRING"):
            return [], None
        [row] = self._db.execute_script("traces/transform_from_utm", line=wkt, srid=self._utm_srid)
        line = self._matcher.projection.project_points(shapely.get_coordinates(shapely.from_wkb(row["geom"])))
        return [street - 1 for street in self._engine.bestRoute], line

    def _build_legs(self, edges: list[int], line: np.ndarray) -> list[tuple[int, float, float]]:
        """Build the legs of `line`. pgMapMatch returns undirected `edges`, so shared nodes give the directions."""
        graph = self._matcher.graph

        def locate_point(edge: int, point: np.ndarray) -> float:
            edge_line = shapely.LineString(graph.xy[graph.vertex_starts[edge] : graph.vertex_starts[edge + 1]])
            return min(edge_line.project(shapely.Point(point)), graph.length[edge])

        start, end = locate_point(edges[0], line[0]), locate_point(edges[-1], line[-1])
        if len(edges) == 1:
            arcs = [2 * edges[0] + (end < start)]
        else:
            arcs = [2 * edges[0] + (graph.head[2 * edges[0]] not in graph.head[2 * edges[1] : 2 * edges[1] + 2])]
        for edge in edges[1:]:
            arcs.append(2 * edge + int(graph.head[2 * edge + 1] != graph.head[arcs[-1]]))
        spans = [[0.0, graph.length[edge]] for edge in edges]
        spans[0][0] = graph.length[edges[0]] - start if arcs[0] & 1 else start
        spans[-1][1] = graph.length[edges[-1]] - end if arcs[-1] & 1 else end
        return [(arc, low, high) for arc, (low, high) in zip(arcs, spans, strict=True)]


@contextmanager
def _use_compatibility_settings() -> Iterator[None]:
    """pgMapMatch formats NumPy scalars into SQL, which needs NumPy 1's repr, and prints to standard output."""
    with np.printoptions(legacy="1.25"), redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        yield
