"""The parts of the scheme `frugal`."""
