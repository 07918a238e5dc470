"""The host's side of ctci, tcat and dcttp."""
