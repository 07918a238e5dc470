"""Changing a running site by radio: what differs, the parcel that carries it, and its rehearsal."""
