"""Runs ctci's filter step and its encoding with the heap locked, at the extremes of a site.

Arguments, in node units: the sensor's reach, its range deviation (0 for bearings alone), position bits.
"""

import sys
from array import array

import micropython

from swarmtrack_firmware.filters.sir import Sir
from swarmtrack_firmware.intmath import Random
from swarmtrack_firmware.models import bearing
from swarmtrack_firmware.models import range as ranging
from swarmtrack_protocol.messages.ctci.cloud_encoder import new_buffer, put_bitmap, put_moments

SAMPLES = 20


def main(reach, range_sigma, position_bits):
    random = Random(7)
    values = {"reach": reach, "level_sigma": range_sigma, "bearing_sigma": 572}
    values.update(detection=0, assumed_detection=0, false_alarm_cost=0)
    sir = Sir(SAMPLES, (ranging if range_sigma else bearing).Model(values), random)
    far = (1 << position_bits) - 2 * reach
    area = array("i", (0, 0, far, far))
    buffer = new_buffer(2 * SAMPLES)
    checksum = 0
    micropython.heap_lock()
    for step in range(300):
        corner = far if step & 64 else 2 * reach
        distance = random.below(2 * reach) if step & 1 else reach >> 1
        noise = 16383 if step % 7 == 0 else reach >> 6
        # Now and then the prediction is at the other end of the site.
        place = far + 2 * reach - corner if step % 11 == 0 else corner + (reach >> 1)
        if step % 5:
            sir.predict(place, corner, noise)
        else:
            sir.scatter(place, corner, 2 * noise, noise)
        sir.update(corner, corner, distance, random.below(65536) if step & 1 else 0, area)
        start = put_moments(buffer, sir.moments, position_bits)
        end = put_bitmap(buffer, start, sir.cloud, SAMPLES, 2, sir.moments, 4096 if step & 2 else 205)
        for index in range(end + 7 >> 3):
            checksum = checksum * 31 + buffer[index] & 0xFFFFFF
    micropython.heap_unlock()
    print(checksum)


main(*[int(argument) for argument in sys.argv[-3:]])
