"""The line between sink and gateway."""
