"""One description for each radio."""
