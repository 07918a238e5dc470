"""A sensor that gives only a direction."""

from ..sensor import Sensor

Model = Sensor
