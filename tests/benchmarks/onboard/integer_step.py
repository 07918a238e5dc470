"""The firmware's node step on the paper's site, at 512 units a metre. Runs on MicroPython and on CPython."""

from array import array

from swarmtrack_firmware.filters.sir import Sir
from swarmtrack_firmware.intmath import Random
from swarmtrack_firmware.models.range import Model
from swarmtrack_protocol.messages.ctci import cloud_encoder

SAMPLES = 20
POSITION_BITS = 17
SENSOR_X, SENSOR_Y = 40000, 40000
TARGET_X, TARGET_Y = 42048, 41536
DISTANCE, BEARING = 2560, 6712  # 5 m, 36.9 degrees
RANGE_SIGMA, BEARING_SIGMA = 1024, 572
NOISE = 160
AREA = (40000, 39500, 44000, 43500)
BOUND = 205


class IntegerStep:
    def __init__(self):
        values = {"reach": 7680, "level_sigma": RANGE_SIGMA, "bearing_sigma": BEARING_SIGMA}
        values.update(detection=0, assumed_detection=0, false_alarm_cost=0)
        self.filter = Sir(SAMPLES, Model(values), Random(1))
        self.area = array("i", AREA)
        self.buffer = cloud_encoder.new_buffer(2 * SAMPLES)
        self.filter.restart(SENSOR_X, SENSOR_Y, DISTANCE, BEARING, self.area)

    def run(self, steps):
        sir, area, buffer = self.filter, self.area, self.buffer
        for _ in range(steps):
            sir.predict(TARGET_X, TARGET_Y, NOISE)
            sir.update(SENSOR_X, SENSOR_Y, DISTANCE, BEARING, area)
            start = cloud_encoder.put_moments(buffer, sir.moments, POSITION_BITS)
            cloud_encoder.put_bitmap(buffer, start, sir.cloud, SAMPLES, 2, sir.moments, BOUND)
