"""The roles in battery mode. A board that is always on carries none of this."""
