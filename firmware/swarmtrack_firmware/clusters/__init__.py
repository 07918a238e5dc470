"""The parts of the schemes that work in static clusters: ctci, tcat and dcttp."""
