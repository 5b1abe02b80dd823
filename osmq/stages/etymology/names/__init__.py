"""Parses street names and person names into the index keys on which they are joined. No database access."""
