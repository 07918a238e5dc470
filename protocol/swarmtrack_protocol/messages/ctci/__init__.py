"""The layouts of ctci, tcat and dcttp."""
