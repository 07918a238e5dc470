"""The host's side of `central`, which filters all readings at the gateway."""
