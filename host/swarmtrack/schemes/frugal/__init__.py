"""The host's side of `frugal`."""
