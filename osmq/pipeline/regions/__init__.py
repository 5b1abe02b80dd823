"""Runs a list of regions, each in its own database, and collects their findings in one database for review."""
