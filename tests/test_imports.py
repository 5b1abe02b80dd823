import importlib
import sys

import pytest

from osmq.imports import block_imports, list_blocked_imports


def test_block_imports_spares_imported_module():
    try:
        block_imports(["json", "this"])

        assert list_blocked_imports() == ["this"]
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module("this")
    finally:
        del sys.modules["this"]
