"""OSM extracts and history files. `load.load_map` loads them, with options that other inputs do not have."""

import re
from pathlib import Path

_SUFFIX = re.compile(r"\.(?:(pbf)|(?:osm|osh|osm\.xml|(osc))(\.gz|\.bz2)?)$", re.IGNORECASE)


def detect_file_format(path: Path) -> str | None:
    """Return libosmium's name for the format that the suffix of `path` indicates, such as pbf or osc.gz."""
    suffix = _SUFFIX.search(path.name)
    return (suffix[1] or f"{suffix[2] or 'osm'}{suffix[3] or ''}").lower() if suffix else None


def can_read(path: Path) -> bool:
    return path.is_file() and (detect_file_format(path) or "").startswith(("osm", "pbf"))
