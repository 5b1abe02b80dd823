"""Opens osmq's project, views and GeoPackage in headless QGIS, renders them, and reviews a finding in its form.

    OSMQ_DB=NAME /usr/bin/python3 benchmarks/web_qgis.py OUTPUT_DIRECTORY

It needs Debian's python3-qgis, whose Python is older than osmq's, and `osmq` on the path. It adds three reviews to the
database, after which the finding is open again.
"""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from qgis import core, gui
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor

Layers = dict[str, core.QgsVectorLayer]


def run_osmq(*arguments: object) -> str:
    return subprocess.run(["osmq", *map(str, arguments)], check=True, capture_output=True, text=True).stdout.strip()


def list_legend_items(layer: core.QgsVectorLayer) -> list[tuple[str, str]]:
    assert layer.isValid(), layer.name()
    return [(item.label(), item.symbol().color().name()) for item in layer.renderer().legendSymbolItems()]


def check_styles(project_layers: Layers, geopackage_path: Path) -> tuple[Layers, Layers]:
    """Open each layer as a view and from the GeoPackage, compare their styles with the project's, and return them."""
    view_layers, geopackage_layers = {}, {}
    for name, project_layer in project_layers.items():
        source = core.QgsDataSourceUri(project_layer.source())
        source.setSql("")
        view_layers[name] = core.QgsVectorLayer(source.uri(), name, "postgres")
        assert list_legend_items(view_layers[name]) == list_legend_items(project_layer), name
        if (layer := core.QgsVectorLayer(f"{geopackage_path}|layername={name}", name, "ogr")).isValid():
            geopackage_layers[name] = layer
            assert list_legend_items(layer) == list_legend_items(project_layer), name
    return view_layers, geopackage_layers


def render_map(layers: list[core.QgsVectorLayer], extent_layer: core.QgsVectorLayer, path: Path) -> None:
    settings = core.QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(core.QgsProject.instance().crs())
    settings.setOutputSize(QSize(700, 900))
    settings.setBackgroundColor(QColor("white"))
    settings.setExtent(settings.layerExtentToOutputExtent(extent_layer, extent_layer.extent()))
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))
    print(f"Rendered {path}")


def submit_form(layer: core.QgsVectorLayer, feature: core.QgsFeature, **values: str) -> str:
    """Enter `values` in the form of `feature`, as it was read, and save the layer. Return the errors."""
    assert layer.startEditing()
    form = gui.QgsAttributeForm(layer, feature)
    for name, value in values.items():
        form.changeAttribute(name, value)
    assert form.save()
    if layer.commitChanges():
        return ""
    errors = "\n".join(layer.commitErrors())
    layer.rollBack()
    return errors


def check_reviews(layer: core.QgsVectorLayer) -> None:
    config = layer.editFormConfig()
    editable_fields = [field.name() for index, field in enumerate(layer.fields()) if not config.readOnly(index)]
    assert editable_fields == ["status", "note", "review_id", "corrected_value"], editable_fields
    assert layer.editorWidgetSetup(layer.fields().indexOf("status")).type() == "ValueMap"
    feature_id = next(layer.getFeatures("status = 'open' AND note IS NULL")).id()

    assert not submit_form(layer, layer.getFeature(feature_id), status="dismissed", note="From QGIS")
    stale_feature = layer.getFeature(feature_id)
    assert stale_feature["status"] == "dismissed"
    run_osmq("review", stale_feature["finding_id"], "confirmed")
    assert "reviewed in the meantime" in submit_form(layer, stale_feature, note="Stale")
    assert not submit_form(layer, layer.getFeature(feature_id), status="open", note="")
    assert layer.getFeature(feature_id)["status"] == "open"
    print("The form stored two reviews as the reviewers' role, and a stale one was refused", flush=True)


def main(output_directory: Path) -> None:
    for file_name in ("osmq.qgz", "osmq.gpkg"):
        run_osmq("export", output_directory / file_name)
    password = unquote(urlsplit(run_osmq("db", "url", "--reviewer")).password)
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "PGPASSWORD": password}
    application = core.QgsApplication([], True)
    application.initQgis()
    gui.QgsGui.editorWidgetRegistry().initEditors()
    project = core.QgsProject.instance()
    assert project.read(str(output_directory / "osmq.qgz"))
    project_layers = {layer.name(): layer for layer in project.mapLayers().values()}
    assert len(project.layerTreeRoot().layerOrder()) == len(project_layers)
    assert project.crs().authid() == "EPSG:3857"

    view_layers, geopackage_layers = check_styles(project_layers, output_directory / "osmq.gpkg")
    print(f"QGIS {core.Qgis.version()}: {len(view_layers)} views and {len(geopackage_layers)} file layers are styled")
    geopackage_names = ("findings", "report_credibility", "street_persons", "roads", "grid_activity")
    for name, layers in (
        ("project", project.layerTreeRoot().checkedLayers()),
        ("views", [view_layers[name] for name in ("way_usage", "road_predictions", "district_findings")]),
        ("geopackage", [geopackage_layers[name] for name in geopackage_names if name in geopackage_layers]),
    ):
        render_map(layers, project_layers["coverage"], output_directory / f"{name}.png")
    check_reviews(view_layers["finding_lines"])
    # QGIS crashes when Python destroys its objects in another order than its own.
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
