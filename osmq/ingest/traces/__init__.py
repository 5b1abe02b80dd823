"""GPS traces: GPX, TCX, FIT, tables and GeoJSON, gzipped or not, in directories and in zip archives."""

lazy from osmq.ingest.traces.formats import can_read
lazy from osmq.ingest.traces.load import load_files
lazy from osmq.ingest.traces.preparation import Trace, prepare_trace
lazy from osmq.ingest.traces.store import remove_traces, store_traces

__all__ = ["Trace", "can_read", "load_files", "prepare_trace", "remove_traces", "store_traces"]
