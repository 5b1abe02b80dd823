from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from osmq.ingest.tabular import AmbiguousDatesError, parse_dates

UNIX_SECONDS = datetime(2015, 5, 14, 13, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "cell",
    [
        "2015-05-14 13:30",
        "2015-05-14T13:30:00Z",
        "2015-05-14T19:15:00+05:45",
        "2015-05-14 13:30:00 UTC",
        "20150514T133000Z",
        "2015/5/14 13:30",
        "14/05/2015 13:30",
        "5/14/15 1:30 PM",
        "14.05.2015, 13:30:00",
        "14 May 2015 13:30",
        "14-May-15 13:30",
        "May 14th, 2015 at 1:30 p.m.",
        "Thu May 14 15:30:00 +0200 2015",
        "42138.5625",
        "42138,5625",
        "1431610200",
        "1431610200000",
        "1431610200000000",
        "1431610200000000000",
        "2015-05-14T13:30:00.000000000Z",
        "2015-05-14T16:30:00.000+03:00",  # KoboToolbox
        "2015-05-14T16:30:00.000+03",  # ODK Collect
        "2015-05-14T13:30:00.000Z",  # ODK Central
        "May 14, 2015 1:30:00 PM",  # ODK Briefcase
        "Thu May 14 13:30:00 UTC 2015",  # ODK Aggregate
        "Thu May 14 2015 16:30:00 GMT+0300 (East Africa Time)",
        "Thu 14/05/2015 13:30",
    ],
)
def test_parse_dates_reads_every_format(cell):
    assert parse_dates([cell]).tolist() == [UNIX_SECONDS]


def test_parse_dates_infers_field_order_from_column():
    assert parse_dates(["5/6/15", "5/14/15"])[0] == datetime(2015, 5, 6, tzinfo=UTC).timestamp()
    assert parse_dates(["5/6/15", "14/5/15"])[0] == datetime(2015, 6, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("cells", [["5/6/15", "7/6/15"], ["14/5/15", "5/14/15"]])
def test_parse_dates_requires_day_first_for_ambiguous_column(cells):
    with pytest.raises(AmbiguousDatesError, match="--day-first"):
        parse_dates(cells)
    assert not np.isnan(parse_dates(cells, day_first=True)[0])


def test_parse_dates_applies_zone_only_without_offset():
    cells = ["2015-05-14 19:15", "14/5/2015 19:15", "2015-05-14T13:30Z", "1431610200"]
    assert parse_dates(cells, zone=ZoneInfo("Asia/Kathmandu")).tolist() == [UNIX_SECONDS] * 4


def test_parse_dates_returns_nan_for_invalid_or_partial_dates():
    assert np.isnan(
        parse_dates(["", "soon", "31/02/2015", "12", "13:30", "May 2015", "14 May", "2015-05-14 33:00"])
    ).all()


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("0123456789/-.:, TZ+apmMay°'²", max_size=24))
def test_parse_dates_never_raises(cell):
    assert len(parse_dates([cell], day_first=True)) == 1


def test_parse_dates_does_not_swap_fields_against_day_first():
    assert np.isnan(parse_dates(["5/14/15"], day_first=True)).all()


@given(
    st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d %B %Y %I:%M:%S %p", "%a %b %d %H:%M:%S %Y", "%Y.%m.%d %H:%M:%S"]),
)
def test_parse_dates_round_trips_strftime(timestamp, date_format):
    expected_seconds = timestamp.replace(microsecond=0, tzinfo=UTC).timestamp()

    assert parse_dates([timestamp.strftime(date_format)], day_first=True).tolist() == [expected_seconds]
