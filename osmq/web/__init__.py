"""The web map: one page, its tiles and a JSON API."""
