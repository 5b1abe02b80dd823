"""A QGIS project on the database's views. It names the server and the role, and holds no password."""

import zipfile
from contextlib import suppress
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from osmq.db import Database, admin
from osmq.db.qgis_styles import fetch_qgis_layers, render_template
from osmq.errors import OsmqError
from osmq.exports import fetch_provenance
from osmq.findings import FindingFilter


def write_project(db: Database, finding_filter: FindingFilter, path: Path, is_zipped: bool = True) -> str:
    """Return the role that the project logs in as: the reviewers', or the current one if it may not create roles."""
    url = db.url
    with suppress(OsmqError):
        url = admin.get_role_url(db, "reviewer")
    info = db.connection.info
    parameters = {"dbname": info.dbname, "host": info.host, "port": info.port, "user": info.user}
    parameters |= conninfo_to_dict(admin.convert_to_external_url(url))
    connection_string = " ".join(f"{key}={_quote_value(parameters[key])}" for key in ("dbname", "host", "port", "user"))
    if ssl_mode := parameters.get("sslmode"):
        connection_string += f" sslmode={ssl_mode}"
    [project] = finding_filter.execute_script(db, "publish/describe_qgis_project")
    layers = [layer for layer in fetch_qgis_layers(db) if layer["is_shared"]]
    xml = render_template(
        "project.qgs", connection_string=connection_string, layers=layers, **project, **fetch_provenance(db)
    )
    if is_zipped:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("osmq.qgs", xml)
    else:
        path.write_text(xml, "utf-8")
    return str(parameters["user"])


def _quote_value(value: object) -> str:
    return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"
