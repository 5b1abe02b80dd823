"""Merges OSM files into one sorted stream, in which each version of an object occurs once."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from osmq.errors import OsmqError
from osmq.ingest.osm.file import OsmFile, RetryReadError
from osmq.ingest.osm.opl import OSM_TYPES, Batch

_SORTED_BATCH_SIZE = 100_000
_MAX_IN_MEMORY_BYTES = 2 << 30


class Source:
    """The objects of `paths` up to the time `at`. An editor's local edits replace the objects of the other files."""

    def __init__(self, paths: Sequence[Path], at: datetime | None = None) -> None:
        self.files = [OsmFile(path) for path in dict.fromkeys(path.absolute() for path in paths)]
        if change_files := [file.path.name for file in self.files if file.is_change]:
            raise OsmqError(f"{change_files[0]} is a change file, not an extract. `osmq ingest changes` applies it.")
        self.at = at
        self.is_history = all(file.is_history for file in self.files)
        self.has_later_versions = False
        self._unsorted_files: set[OsmFile] = set()

    def iter_versions(self, osm_types: Sequence[str] = OSM_TYPES) -> Iterator[Batch]:
        """Yield batches sorted by type, id and version. All versions of an object are in one batch."""
        for batch in _merge_streams([self._iter_sorted_batches(file, osm_types) for file in self.files]):
            if self.at:
                is_in_time = pc.less_equal(batch.objects["edited_at"], pa.scalar(self.at)).fill_null(True)
                self.has_later_versions |= not pc.all(is_in_time).as_py()
                batch = batch.filter_rows(is_in_time)
            if len(batch.objects):
                yield _deduplicate_versions(batch)

    def iter_current_objects(self, osm_types: Sequence[str] = OSM_TYPES) -> Iterator[Batch]:
        return map(select_current_versions, self.iter_versions(osm_types))

    def _iter_sorted_batches(self, file: OsmFile, osm_types: Sequence[str]) -> Iterator[Batch]:
        needs_sorting = file in self._unsorted_files or file.has_way_locations
        pending: Batch | None = None
        for batch in _iter_batches_from_memory(file, osm_types) if needs_sorting else file.iter_batches(osm_types):
            batch = self._remove_edited_objects(batch, file)
            if not len(batch.objects):
                continue
            if (pending and _get_sort_key(batch, 0) < _get_sort_key(pending, -1)) or (np.diff(batch.ids) < 0).any():
                self._unsorted_files.add(file)
                raise RetryReadError(f"{file.path.name} is not sorted by id; sorting it in memory.")
            if pending and pending.osm_type == batch.osm_type:
                # The versions of the last object may continue in this batch.
                pending, tail = _split_batch(pending, int(np.searchsorted(pending.ids, batch.ids[0])))
                batch = _concatenate_batches([tail, batch])
            if pending and len(pending.objects):
                yield pending
            pending = batch
        if pending:
            yield pending

    def _remove_edited_objects(self, batch: Batch, file: OsmFile) -> Batch:
        """Return `batch` without the objects that another file edits locally. Raise OsmqError on a conflict."""
        for editor_file in self.files:
            if editor_file is file or not (base_versions := editor_file.extensions.base_versions[batch.osm_type]):
                continue
            is_edited = np.isin(batch.ids, list(base_versions))
            conflicts = base_versions.keys() & file.extensions.base_versions[batch.osm_type].keys()
            if conflicts:
                raise OsmqError(
                    f"{file.path.name} and {editor_file.path.name} both edit {batch.osm_type} {min(conflicts)}. "
                    "Merge their layers in the editor, and load the one file."
                )
            for row in batch.objects.select(["id", "version"]).filter(is_edited).to_pylist():
                if (row["version"] or 0) > (base_version := base_versions[row["id"]]):
                    raise OsmqError(
                        f"{editor_file.path.name} edits version {base_version} of {batch.osm_type} {row['id']}, but "
                        f"{file.path.name} has version {row['version']}. Update the data in the editor, resolve the "
                        "conflict and save again."
                    )
            batch = batch.filter_rows(~is_edited)
        return batch


def read_change_file(file: OsmFile) -> list[Batch]:
    """Return the versions in a change file, sorted, with one batch per OSM type."""
    if not file.is_change:
        raise OsmqError(f"{file.path.name} is not a change file (.osc). `osmq ingest osm` loads an extract.")
    return list(map(_deduplicate_versions, _sort_in_memory(file, OSM_TYPES)))


def mark_current_versions(versions: Batch) -> np.ndarray:
    """Return a mask of each object's last version, unless that is a deletion."""
    return np.append(np.diff(versions.ids) != 0, True) & versions.objects["visible"].to_numpy()


def select_current_versions(versions: Batch) -> Batch:
    is_current = mark_current_versions(versions)
    return versions if is_current.all() else versions.filter_rows(is_current)


def _get_sort_key(batch: Batch, index: int) -> tuple[int, int]:
    return OSM_TYPES.index(batch.osm_type), batch.objects["id"][index].as_py()


def _split_batch(batch: Batch, index: int) -> tuple[Batch, Batch]:
    return Batch(batch.osm_type, batch.objects[:index]), Batch(batch.osm_type, batch.objects[index:])


def _concatenate_batches(batches: Sequence[Batch]) -> Batch:
    return Batch(batches[0].osm_type, pa.concat_tables(batch.objects for batch in batches if len(batch.objects)))


def _sort_in_memory(file: OsmFile, osm_types: Sequence[str]) -> Iterator[Batch]:
    """Yield one batch per OSM type, sorted by id."""
    batches, byte_count = [], 0
    for batch in file.iter_batches(osm_types):
        batches.append(batch)
        if (byte_count := byte_count + batch.objects.nbytes) > _MAX_IN_MEMORY_BYTES:
            raise OsmqError(
                f"{file.path.name} is too large to sort in memory. Load an extract that is sorted (`osmium sort`) "
                "and that has its nodes, not coordinates on its ways."
            )
    for osm_type in OSM_TYPES:
        if same_type := [batch for batch in batches if batch.osm_type == osm_type and len(batch.objects)]:
            yield Batch(osm_type, _concatenate_batches(same_type).objects.sort_by("id"))


def _iter_batches_from_memory(file: OsmFile, osm_types: Sequence[str]) -> Iterator[Batch]:
    for batch in _sort_in_memory(file, osm_types):
        for start in range(0, len(batch.objects), _SORTED_BATCH_SIZE):
            yield Batch(batch.osm_type, batch.objects[start : start + _SORTED_BATCH_SIZE])


def _merge_streams(streams: Sequence[Iterator[Batch]]) -> Iterator[Batch]:
    heads = {stream: head for stream in streams if (head := next(stream, None))}
    while heads:
        type_index, last_id = min(_get_sort_key(head, -1) for head in heads.values())
        complete_batches = []
        for stream, head in list(heads.items()):
            if head.osm_type == OSM_TYPES[type_index]:
                complete, remainder = _split_batch(head, int(np.searchsorted(head.ids, last_id, "right")))
                complete_batches.append(complete)
                if next_head := remainder if len(remainder.objects) else next(stream, None):
                    heads[stream] = next_head
                else:
                    del heads[stream]
        yield _concatenate_batches(complete_batches)


def _deduplicate_versions(batch: Batch) -> Batch:
    """Of equal versions keep a deletion, or else the one with the most tags: Overpass repeats nodes without theirs."""
    if (np.diff(batch.ids) > 0).all():
        return batch
    versions = batch.objects["version"].fill_null(0).to_numpy()
    is_deleted = ~batch.objects["visible"].to_numpy()
    order = np.lexsort((pc.binary_length(batch.objects["tags"]).to_numpy(), is_deleted, versions, batch.ids))
    is_last_duplicate = np.append((np.diff(batch.ids[order]) != 0) | (np.diff(versions[order]) != 0), True)
    return Batch(batch.osm_type, batch.objects.take(order[is_last_duplicate]))
