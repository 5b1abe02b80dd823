import numpy as np
import pytest

from osmq.errors import OsmqError
from osmq.learn import store
from osmq.stages.roadtype.model_files import export_model, import_model, load_active_arrays
from tests.sample_maps import build_grid_map


def test_model_commands_transfer_model_to_small_region(scored_region, db, cli, tmp_path):
    village = build_grid_map(blocks=4)
    expected = {way_id: tags["highway"] for way_id, (_, tags) in village.ways.items()}
    for _, tags in village.ways.values():
        tags["highway"] = "road"
    village.load(db, tmp_path)

    assert cli(scored_region.db, "model", "save", tmp_path / "town.model").status == 0
    assert cli(db, "model", "use", tmp_path / "town.model").status == 0

    assert "imported model" in cli(db, "refresh", "roadtype").out
    assert (
        np.mean([row["predicted"] == expected[row["way_id"]] for row in db.fetch_rows("osmq.road_predictions")]) > 0.95
    )
    cli(db, "model", "forget")
    assert "pretrained model" in cli(db, "refresh", "roadtype").out


def test_export_model_refuses_existing_file(scored_region, tmp_path):
    with pytest.raises(OsmqError, match="exists already"):
        export_model(scored_region.db, tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"text", "not an osmq model"), (store.serialize_arrays({"weights": np.ones(3)}), "not a road-type model")],
    ids=["text", "other_arrays"],
)
def test_import_model_rejects_other_file(rollback_db, tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(OsmqError, match=message):
        import_model(rollback_db, tmp_path / "file")


def test_import_model_rejects_unknown_feature(rollback_db, tmp_path):
    arrays = load_active_arrays(rollback_db)
    arrays["feature_names"][0] = "altitude"
    (tmp_path / "file").write_bytes(store.serialize_arrays(arrays))
    with pytest.raises(OsmqError, match="altitude"):
        import_model(rollback_db, tmp_path / "file")
