"""One description for each kind of sensor, and for each driver."""
