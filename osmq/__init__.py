"""Quality findings for OpenStreetMap regions, computed on PostGIS. `osmq.connect` is the Python API."""

lazy from osmq.api import Region, connect
lazy from osmq.errors import OsmqError

__all__ = ["OsmqError", "Region", "connect"]
__version__ = "0.1.0"
