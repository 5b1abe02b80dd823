"""The command line. Every module here registers its commands at start-up, so heavy imports are lazy."""

import os
import pkgutil
import sys
from importlib import import_module

from osmq.cli.usage import build_root_command
from osmq.errors import OsmqError, UsageError, format_error, is_debug_enabled
from osmq.imports import block_imports
from osmq.progress import log_message

for _module in pkgutil.iter_modules(__path__):
    if _module.name != "__main__":
        import_module(f"{__name__}.{_module.name}")


def main() -> None:
    # The encoding of a pipe or a cron job may lack characters of street names.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # Busy-waiting threads would take CPU time from the database server.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # XGBoost imports scikit-learn if it can, which takes a second. Only evaluations use it.
    if "evaluate" not in sys.argv:
        block_imports(["sklearn"])
    try:
        build_root_command()(prog_name="osmq")
    except Exception as error:
        if is_debug_enabled() and not isinstance(error, OsmqError):
            raise
        log_message(f"error: {format_error(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
