"""The CTCI paper's scheme and its baselines, which work in static clusters."""
