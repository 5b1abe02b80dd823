"""Errors that a user can act on, and the message that reports any other exception."""

import os

lazy import psycopg


class OsmqError(Exception):
    """An error whose message names the value, the cause and the way out. It is printed without a traceback."""


class UsageError(OsmqError):
    """An invalid command-line argument or option."""


class InsufficientDataError(OsmqError):
    """A stage has insufficient training data. A refresh records the message and continues."""


def is_debug_enabled() -> bool:
    """Return whether OSMQ_DEBUG is set, in which case unexpected exceptions propagate with their traceback."""
    return bool(os.environ.get("OSMQ_DEBUG"))


def format_error(error: Exception) -> str:
    """Return the message that reports `error` to a user."""
    if isinstance(error, OsmqError):
        return str(error)
    if isinstance(error, psycopg.Error):
        parts = error.diag.message_primary or str(error), error.diag.message_detail, error.diag.message_hint
        return "the database says: " + "\n".join(filter(None, parts)).strip()
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if "libomp" in str(error):
        return "XGBoost needs the OpenMP runtime, which macOS does not include. Install it with: brew install libomp"
    return f"internal error in osmq ({type(error).__name__}). Run the command with OSMQ_DEBUG=1 to get the traceback."
