"""Where a gateway's bytes come from: a port or a capture."""
