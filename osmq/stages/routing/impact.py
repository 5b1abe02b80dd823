"""Estimates the harm of a fault, as extra kilometres per day."""

import math

# Assumed trips per day. Only their ratios matter.
_TRAFFIC_BY_HIGHWAY = {
    "motorway": 20_000,
    "trunk": 10_000,
    "primary": 5000,
    "secondary": 2500,
    "tertiary": 1000,
    "unclassified": 200,
    "residential": 200,
    "road": 200,
    "pedestrian": 200,
    "living_street": 100,
    "cycleway": 100,
    "service": 30,
    "footway": 30,
    "steps": 30,
}
_DEFAULT_TRAFFIC = 10
_TRIPS_PER_ADDRESS = 4
_TRIPS_PER_POI = 20
# A trip without any route counts as a detour of this length.
_FAILED_TRIP_KM = 5.0
# The length of stranded ways that attracts all the traffic of their class.
_FULL_TRAFFIC_LENGTH_M = 500.0
_MAX_HARM_KM = 100_000.0


def estimate_traffic(highway: str) -> int:
    return _TRAFFIC_BY_HIGHWAY.get(highway.removesuffix("_link"), _DEFAULT_TRAFFIC)


def compute_impact(
    traffic: float, detour_m: float | None, cut_off_m: float, address_count: int, poi_count: int
) -> float:
    """Return the harm on a logarithmic scale from 0 to 1. `detour_m` is None if there is no route."""
    if cut_off_m:
        trips = traffic * min(cut_off_m / _FULL_TRAFFIC_LENGTH_M, 1)
        harm_km = (trips + _TRIPS_PER_ADDRESS * address_count + _TRIPS_PER_POI * poi_count) * _FAILED_TRIP_KM
    else:
        harm_km = traffic * (_FAILED_TRIP_KM if detour_m is None else detour_m / 1000)
    return min(math.log1p(harm_km) / math.log1p(_MAX_HARM_KM), 1.0)
