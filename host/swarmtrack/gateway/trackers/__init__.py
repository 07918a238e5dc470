"""The gateway's side of each scheme."""
