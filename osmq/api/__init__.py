"""The Python API. It calls the same functions as the command line and the web page."""

import getpass
import os
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

lazy import geopandas
lazy import networkx
lazy import pandas

from osmq import db as database
from osmq import pipeline
from osmq.errors import OsmqError, UsageError
from osmq.findings import VERDICTS, FindingFilter, Status, review_findings
lazy from osmq.api import frames
lazy from osmq.api.graph import build_graph
lazy from osmq.ingest.area import resolve_area
lazy from osmq.ingest.inputs import group_by_input_type, resolve_input_path
lazy from osmq.pipeline.loading import load_inputs
lazy from osmq.stages.checks import definitions
lazy from osmq.stages.tags.recommend import Recommender

type PathLike = str | os.PathLike[str]
# A place name, "west,south,east,north", a polygon file, or a Shapely geometry in EPSG:4326.
type Area = Any


def connect(database_name: str | None = None) -> Region:
    """Open a database on the embedded server, or a postgresql:// URL. The default is OSMQ_DB, or else "osmq"."""
    return Region(database.connect(database_name or os.environ.get("OSMQ_DB") or "osmq"))


class Region:
    """One region's database. Use it in a `with` block, or call `close`. Invalid input raises OsmqError."""

    def __init__(self, db: database.Database) -> None:
        self._db = db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.connection.close()

    def load(
        self,
        *inputs: PathLike,
        area: str | None = None,
        replace: bool = False,
        at: datetime | None = None,
        mode: str | None = None,
    ) -> list[str]:
        """Load files, directories, URLs or a Geofabrik region, and return the summary lines.

        `area` cuts the map, `replace` allows another region than the loaded one, `at` selects a time in a history
        file, and `mode` is the travel mode of traces.
        """
        paths = [resolve_input_path(os.fspath(argument), may_be_region=True) for argument in inputs]
        return load_inputs(self._db, group_by_input_type(paths), area, replace, at, mode)

    def refresh(self, *stages: str, full: bool = False) -> list[pipeline.StageState]:
        """Bring `stages` (default: all) up to date. If one fails, the others run before OsmqError is raised."""
        states = pipeline.refresh_stages(self._db, stages, full)
        if failures := pipeline.describe_failures(states):
            raise OsmqError(" ".join(failures))
        return states

    def run(self, *inputs: PathLike, **options: Any) -> list[pipeline.StageState]:
        """Call `load` with these arguments and then `refresh`, as `osmq run` does."""
        with self._db.acquire_write_lock():
            self.load(*inputs, **options)
            return self.refresh()

    def get_findings(
        self,
        kind: str | Iterable[str] | None = None,
        *,
        status: str | Iterable[str] | None = "open",
        area: Area = None,
        min_confidence: float | None = None,
        limit: int | None = None,
    ) -> geopandas.GeoDataFrame:
        """Return findings as points, highest priority first. A `status` of None or "all" selects every status."""
        statuses = None if status == "all" else _convert_to_list(status)
        if unknown_statuses := sorted(set(statuses or ()) - set(Status)):
            raise UsageError(f"there is no status {', '.join(unknown_statuses)}. Use one of {', '.join(Status)}.")
        finding_filter = FindingFilter(
            kinds=_convert_to_list(kind),
            statuses=statuses,
            min_confidence=min_confidence,
            area=self._resolve_area(area),
        )
        return frames.build_findings_frame(finding_filter.fetch_findings(self._db, limit))

    def read_view(
        self, view: str, *, columns: Iterable[str] | None = None, area: Area = None
    ) -> geopandas.GeoDataFrame | pandas.DataFrame:
        """Return a public view, or one named "osmq_analysis.VIEW", with `geom` as the column `geometry`.

        `area` selects the rows that intersect it. Without a geometry, the result is a plain DataFrame.
        """
        return frames.read_view_frame(self._db, view, _convert_to_list(columns), self._resolve_area(area))

    def review(
        self,
        finding_ids: int | Iterable[int],
        verdict: Literal["confirmed", "dismissed", "open"],
        *,
        note: str | None = None,
        value: str | None = None,
        reviewer: str | None = None,
    ) -> None:
        """Review all of `finding_ids` or none. `value` corrects the proposal, and `reviewer` defaults to the login."""
        if verdict not in VERDICTS:
            raise UsageError(f"verdict is {verdict!r}; expected one of {', '.join(VERDICTS)}.")
        ids: Any = [finding_ids] if isinstance(finding_ids, Integral) else finding_ids
        if id_list := [int(finding_id) for finding_id in ids]:
            review_findings(self._db, id_list, verdict, note, reviewer or getpass.getuser(), value)

    def recommend(self, objects: Any, count: int = 3) -> list[dict[str, Any]]:
        """Suggest up to `count` tags for each new object of a file, a GeoJSON mapping, a GeoDataFrame or a geometry.

        Each row has `id`, `name`, `suggestions` (`tag` and `score`) and `problem`, which says why there is none.
        """
        if isinstance(objects, str | os.PathLike):
            return self._recommender.for_file(resolve_input_path(os.fspath(objects)), count)
        if getattr(objects, "crs", None):
            objects = objects.to_crs(4326)
        return self._recommender.for_geojson(frames.convert_to_geojson(objects), count)

    def add_check(self, name: str, query: str) -> None:
        """Store and run a check, as `osmq check add` does. `query` is one SELECT with osm_type, osm_id and reason."""
        definitions.add_check(self._db, name, query)

    def to_networkx(self, mode: Literal["car", "bike", "foot"] = "car", *, area: Area = None) -> networkx.MultiDiGraph:
        """Return the roads and paths that the public may use by `mode`, as a simplified graph in OSMnx's format.

        It has all components. `area` selects the whole ways that intersect it.
        """
        return build_graph(self._db, mode, self._resolve_area(area))

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self._db)

    def _resolve_area(self, area: Area) -> Any:
        return resolve_area(self._db, os.fspath(area)) if isinstance(area, str | os.PathLike) else area


def _convert_to_list(values: str | Iterable[str] | None) -> list[str] | None:
    return None if values is None else [values] if isinstance(values, str) else list(values)
