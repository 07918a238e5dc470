"""Runs many copies of the firmware over a virtual radio."""
