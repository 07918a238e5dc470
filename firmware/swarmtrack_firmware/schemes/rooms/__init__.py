"""The scheme of sites with rooms."""
