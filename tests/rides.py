"""Synthetic traces. Positions are (east, north) in metres, as in tests/maps.py."""

from datetime import UTC, datetime

import numpy as np

MONDAY_8AM = datetime(2024, 6, 3, 8, tzinfo=UTC).timestamp()


def sample_fixes(positions, step_m=5.0, noise_m=1.5, seed=0):
    """Return evenly spaced fixes along `positions`, with a slowly varying error."""
    line = np.array(positions, float)
    distances = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])
    offsets = np.append(np.arange(0, distances[-1] - 0.1, step_m), distances[-1])
    phase = np.random.default_rng(seed).uniform(0, 6.3, 2)
    error = noise_m * np.sin(offsets[:, None] / [37, 53] + phase)
    return (
        np.column_stack([np.interp(offsets, distances, line[:, 0]), np.interp(offsets, distances, line[:, 1])]) + error
    )


def build_track_points(builder, fixes, start=MONDAY_8AM, interval_s=1.0):
    """Return the columns longitude, latitude and Unix time."""
    lon, lat = builder.to_degrees(np.asarray(fixes, float).T)
    return np.column_stack([(lon + 180) % 360 - 180, lat, start + interval_s * np.arange(len(lon))])


def format_timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def format_gpx(points, activity="", creator="test", version="1.1"):
    fixes = "".join(
        f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}">'
        f"{'' if np.isnan(seconds) else f'<time>{format_timestamp(seconds)}</time>'}</trkpt>"
        for lon, lat, seconds in points
    )
    namespace = f"http://www.topografix.com/GPX/{version.replace('.', '/')}"
    return (
        f'<gpx xmlns="{namespace}" creator="{creator}"><trk><type>{activity}</type><trkseg>{fixes}</trkseg></trk></gpx>'
    )
