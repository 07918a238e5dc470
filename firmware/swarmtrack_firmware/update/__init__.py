"""A board's part in an update. `net.updates` loads it only while one is about.

`agent` follows the update's phases, `spread` gets and passes on the parcel, `herald` tells others of
the progress, and `installer` builds the new version. `main.py` starts that version, or returns to the old.
"""
