"""The CSIFP paper's scheme and its baselines, whose cluster moves with the target."""
