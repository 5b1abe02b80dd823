"""Builders of trace files. Points are arrays of longitude, latitude and Unix seconds."""

import io
import struct
import zipfile
from datetime import UTC, datetime

import numpy as np
from fitdecode.utils import compute_crc

START_SECONDS = datetime(2024, 6, 3, 8, tzinfo=UTC).timestamp()
FIT_EPOCH_SECONDS = 631_065_600


def convert_to_points(xy, origin=(10, 50)):
    """Return one point per second for positions in metres east and north of `origin`."""
    lon, lat = (origin + np.asarray(xy) / [111_195 * np.cos(np.radians(origin[1])), 111_195]).T
    return np.column_stack([(lon + 180) % 360 - 180, lat, START_SECONDS + np.arange(len(lon))])


def build_straight_points(length_m, step_m=5.0, origin=(10, 50)):
    return convert_to_points([(east, 0) for east in np.arange(0, length_m + 0.1, step_m)], origin)


def format_time(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def build_gpx(points, activity="", version="1.1"):
    fixes = "".join(
        f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><time>{format_time(seconds)}</time></trkpt>'
        for lon, lat, seconds in points
    )
    namespace = f"http://www.topografix.com/GPX/{version.replace('.', '/')}"
    return f'<gpx xmlns="{namespace}" creator="test"><trk><type>{activity}</type><trkseg>{fixes}</trkseg></trk></gpx>'


def build_tcx(points):
    fixes = "".join(
        f"<Trackpoint><Time>{format_time(seconds)}</Time><Position><LatitudeDegrees>{lat}</LatitudeDegrees>"
        f"<LongitudeDegrees>{lon}</LongitudeDegrees></Position></Trackpoint>"
        for lon, lat, seconds in points
    )
    return (
        '          <?xml version="1.0"?><TrainingCenterDatabase xmlns="urn:tcx"><Activities><Activity Sport="Biking">'
        f"<Lap><Track><Trackpoint><Time>{format_time(0)}</Time></Trackpoint>{fixes}</Track></Lap>"
        "</Activity></Activities></TrainingCenterDatabase>"
    )


def build_fit(points, sessions=((0, 2, 0),), file_type=4):
    """Each session is (index of the first point, sport, sub-sport). File type 4 is an activity."""

    def define_message(number, *fields):
        return struct.pack("<BBBHB", 0x40, 0, 0, number, len(fields)) + b"".join(map(bytes, fields))

    body = define_message(0, (0, 1, 0)) + bytes([0, file_type])
    body += define_message(20, (253, 4, 0x86), (0, 4, 0x85), (1, 4, 0x85))
    for lon, lat, seconds in points:
        semicircles = round(lat * 2**31 / 180), round(lon * 2**31 / 180)
        body += struct.pack("<BIii", 0, int(seconds) - FIT_EPOCH_SECONDS, *semicircles)
    body += define_message(18, (2, 4, 0x86), (5, 1, 0), (6, 1, 0))
    for first_index, *sport in sessions:
        body += struct.pack("<BIBB", 0, int(points[first_index, 2]) - FIT_EPOCH_SECONDS, *sport)
    content = struct.pack("<BBHI4s", 12, 16, 100, len(body), b".FIT") + body
    return content + struct.pack("<H", compute_crc(content))


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
