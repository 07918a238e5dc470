"""The default scheme: one leader for each target asks only the nodes worth their energy."""
