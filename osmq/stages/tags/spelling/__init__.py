"""Detects tags that are misspellings of common tags."""
