import json
from datetime import UTC, datetime

import pytest

from osmq import pipeline
from osmq.cli.listing import compute_exclusive_end, ensure_results, print_listing
from osmq.cli.output import Format, print_table
from osmq.db import Database
from osmq.db.settings import change_setting
from tests.maps import MapBuilder


@pytest.mark.parametrize(
    ("limit", "output", "line_count", "is_truncated"),
    [(None, "table", 21, True), (0, "table", 31, False), (30, "table", 31, False), (None, "csv", 31, False),
     (5, "csv", 6, True)],
)  # fmt: skip
def test_print_listing_truncates_and_reports_it(capfd, limit, output, line_count, is_truncated):
    print_listing(lambda limit: [{"n": n} for n in range(30)][:limit], "numbers", limit, Format(output), False)
    out, err = capfd.readouterr()
    assert (len(out.splitlines()), "more numbers" in err) == (line_count, is_truncated)


def test_print_listing_without_rows(db, cli):
    result = cli(db, "traces", "list")
    assert (result.status, result.out, result.err) == (0, "", "There are no traces.\n")
    assert json.loads(cli(db, "traces", "list", "--json").out) == []


def test_print_table_keeps_decimals_of_rounded_numbers(capfd):
    print_table([{"lon": 4.86717, "km": 15.8, "auc": 2 / 3, "ok": True}, {"lon": 4.8, "km": None, "auc": 0.5}])
    rows = [line.split() for line in capfd.readouterr().out.splitlines()[1:]]
    assert rows == [["4.86717", "15.8", "0.667", "yes"], ["4.80000", "-", "0.500", "-"]]


def test_manage_settings_prints_effective_value(db, cli):
    assert cli(db, "settings", "tags.training_objects").out.split()[5:7] == ["24000", "24000"]
    assert cli(db, "settings", "trust.cutoff_users", "2.5").out.split()[5:7] == ["2.5", "auto"]


def test_compute_exclusive_end_includes_whole_day():
    assert compute_exclusive_end(datetime(2024, 5, 31, tzinfo=UTC)) == datetime(2024, 6, 1, tzinfo=UTC)
    assert compute_exclusive_end(datetime(2024, 5, 31, 9, tzinfo=UTC)) == datetime(2024, 5, 31, 9, 0, 1, tzinfo=UTC)


def test_ensure_results_does_not_wait_for_writer(db, tmp_path, capfd, monkeypatch):
    sample_map = MapBuilder()
    sample_map.add_way([(0, 0), (100, 0)], highway="primary")
    sample_map.load(db, tmp_path)
    ensure_results(db, "trust")
    assert len(db.fetch_rows("osmq.road_trust")) == 1
    # Waiting would never end here.
    monkeypatch.setattr(pipeline, "ensure_stage_current", lambda *_: pytest.fail("it would wait for the writer"))
    with Database(db.url) as writer_db, writer_db.acquire_write_lock():
        ensure_results(db, "trust")
        assert "from before" not in capfd.readouterr().err
        change_setting(writer_db, "trust.weight_direct", 0.4)
        ensure_results(db, "trust")
        assert "from before" in capfd.readouterr().err
