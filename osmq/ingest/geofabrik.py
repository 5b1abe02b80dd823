"""Geofabrik's index of regions."""

import json
import os
import re
from urllib.parse import urlsplit

lazy from rapidfuzz import fuzz, process

from osmq.errors import OsmqError
from osmq.ingest.download import download_cached

_INDEX_URL = "https://download.geofabrik.de/index-v1-nogeom.json"
_MAX_SUGGESTION_COUNT = 3
_MIN_SUGGESTION_SCORE = 60


def find_extract_url(region: str) -> str:
    """Return the URL of the extract for `region`, which is an id, a name or a path such as europe/andorra."""
    urls_by_slug = _load_index(region)
    urls_by_path = urls_by_slug.get(_slugify_name(region), {})
    if len(urls_by_path) > 1:
        raise OsmqError(f"Geofabrik has several regions named {region}. Give one of: {', '.join(urls_by_path)}.")
    if not urls_by_path:
        matches = process.extract(
            _slugify_name(region),
            list(urls_by_slug),
            scorer=fuzz.ratio,
            limit=_MAX_SUGGESTION_COUNT,
            score_cutoff=_MIN_SUGGESTION_SCORE,
        )
        hint = f" Similar: {', '.join(match[0] for match in matches)}." if matches else ""
        raise OsmqError(f"{region} is neither a file nor a Geofabrik region.{hint}")
    return next(iter(urls_by_path.values()))


def _load_index(region: str) -> dict[str, dict[str, str]]:
    """Return the extract URLs by slug, and then by path. `region` is used in the error message."""
    try:
        index = json.loads(download_cached(os.environ.get("OSMQ_GEOFABRIK_INDEX", _INDEX_URL)).read_bytes())
        entries = [feature["properties"] for feature in index["features"]]
    except (OsmqError, ValueError, KeyError) as error:
        raise OsmqError(f"{region} is not a file, and Geofabrik's index of regions is unavailable: {error}") from error
    urls_by_slug: dict[str, dict[str, str]] = {}
    for entry in entries:
        if url := entry.get("urls", {}).get("pbf"):
            path = urlsplit(url).path.lstrip("/").removesuffix("-latest.osm.pbf")
            for name in (entry["id"], entry["id"].rpartition("/")[2], entry.get("name", ""), path):
                urls_by_slug.setdefault(_slugify_name(name), {})[path] = url
    return urls_by_slug


def _slugify_name(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().casefold())
