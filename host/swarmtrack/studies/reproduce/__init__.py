"""Redraws the result figures of the two papers, and sets each claim beside our own figure."""
