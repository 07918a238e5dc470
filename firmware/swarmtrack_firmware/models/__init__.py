"""How a sensor's level relates to distance. Each module offers a `Model`."""
