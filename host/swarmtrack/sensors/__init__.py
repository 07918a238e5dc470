"""One class for each kind of sensor, and one description for each driver.

`sensor.py` says what a kind must offer, and `kinds.py` lists the kinds. `drivers.py` describes the parts.
"""
