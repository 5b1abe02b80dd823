"""Stores models in the database and in files. A model is a set of named arrays, so loading it executes no code."""

import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
lazy from sqlalchemy import delete, insert

from osmq import paths
from osmq.db import Database
from osmq.errors import OsmqError
from osmq.learn import get_library_versions
lazy from osmq.db.tables.state import models

type Arrays = dict[str, np.ndarray]

_MAX_UNCOMPRESSED_BYTES = 1 << 30


def serialize_arrays(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def deserialize_arrays(content: bytes) -> Arrays:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNCOMPRESSED_BYTES:
                raise ValueError("its uncompressed size exceeds 1 GB")
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise OsmqError(f"this is not an osmq model ({error}).") from error


def get_pretrained_path(stage: str, file_name: str) -> Path:
    """Return the path of a stage's pretrained file. One in $OSMQ_PRETRAINED_DIR/STAGE/ overrides the package's."""
    if (directory := os.environ.get("OSMQ_PRETRAINED_DIR")) and Path(directory, stage, file_name).exists():
        return Path(directory, stage, file_name)
    return paths.PACKAGE_DIRECTORY / "stages" / stage / "data" / file_name


def save_model(db: Database, stage: str, name: str, arrays: Arrays, details: Mapping[str, Any]) -> None:
    """Store `arrays` as the model `name` of `stage`. Analysts can read `details`: its training data and metrics."""
    values = {"details": dict(details), "libraries": get_library_versions(), "content": serialize_arrays(arrays)}
    with db.transaction():
        delete_model(db, stage, name)
        db.execute(insert(models).values(stage=stage, name=name, **values))


def load_model(db: Database, stage: str, name: str) -> Arrays | None:
    row = db.fetch_row(models, stage=stage, name=name)
    return deserialize_arrays(row["content"]) if row else None


def require_model(db: Database, stage: str, name: str) -> Arrays:
    if (arrays := load_model(db, stage, name)) is None:
        raise OsmqError(f"{stage} has no model yet. `osmq refresh {stage}` trains one, or says what it lacks.")
    return arrays


def delete_model(db: Database, stage: str, name: str) -> None:
    db.execute(delete(models).filter_by(stage=stage, name=name))
