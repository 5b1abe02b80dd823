"""Text processing: tokens, duplicates, lemmas, place names and road states."""
