from osmq.errors import format_error


def test_format_error_explains_missing_openmp_runtime():
    error = ValueError("XGBoost Library could not be loaded. Library not loaded: @rpath/libomp.dylib")
    assert format_error(error).endswith("brew install libomp")
