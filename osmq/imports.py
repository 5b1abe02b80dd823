"""Keeps libraries from importing optional packages that a process does not need."""

import sys
from collections.abc import Iterable


def block_imports(module_names: Iterable[str]) -> None:
    """Make later imports of these modules raise ModuleNotFoundError, unless they are already imported."""
    for name in module_names:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def list_blocked_imports() -> list[str]:
    return [name for name, module in sys.modules.copy().items() if module is None]
