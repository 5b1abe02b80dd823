import pytest

from osmq.errors import OsmqError
from osmq.ingest.labels import read_labels


@pytest.fixture
def label_path(tmp_path):
    return tmp_path / "labels.csv"


def test_read_labels_normalizes_ids_and_labels(label_path):
    label_path.write_text("ID;Label\n12.0;OK\n'-5;gps\n7;\n")

    assert read_labels(label_path) == {"12": "ok", "-5": "gps"}


def test_read_labels_prefers_deployment_column(label_path):
    label_path.write_text("id,label,deployment\n1,yes,flood\n1,no,\n")

    assert read_labels(label_path, "quake") == {"flood:1": "yes", "quake:1": "no"}


def test_read_labels_applies_and_logs_encoding(label_path, capfd):
    label_path.write_text("id,label\nIğdır-1,yes\n", encoding="cp1254")

    assert read_labels(label_path, encoding="cp1254") == {"Iğdır-1": "yes"}
    assert capfd.readouterr().err == "Read labels.csv as cp1254.\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n1,a\n1,b\n", "both"),
        ("id,label\n1,\n", "no label filled in"),
        ("id,x\n1,a\n", "no label column"),
        ("id,label\n,a\n", "without an id"),
        ("id,label\n1,a\n2,a,b\n", "more cells than its header"),
    ],
)
def test_read_labels_rejects_invalid_file(label_path, content, message):
    label_path.write_text(content)

    with pytest.raises(OsmqError, match=message):
        read_labels(label_path)
