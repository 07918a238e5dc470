"""The drivers' arithmetic at its extremes with the heap locked: on a 31-bit build an overflow allocates."""

from array import array

import micropython

from swarmtrack_firmware.drivers.microphone import block_level
from swarmtrack_firmware.drivers.serial import SerialDriver, azimuth

top = (1 << 22) - 1
blocks = [
    array("i", [high if i % every == 0 else low for i in range(256)])
    for low, high in ((0, top), (top, 0), (top, top), (0, 4092), (0, 4093), (0, 8187), (0, 1))
    for every in (2, 256)
]
config = {"range_factor": 16383, "range_shift": 23, "bearing_sign": -1}
driver = SerialDriver(None, config, lambda tag, level, bearing: None)
corners = (-32767, -1, 0, 32767)
count = block = shift = right = ahead = 0
micropython.heap_lock()
for block in blocks:
    for shift in range(-10, 50):
        assert 0 <= block_level(block, 256, 16383, shift) < 1 << 29
        count += 1
for right in corners:
    for ahead in corners:
        driver.push_polar(65535, 46341, azimuth(right, ahead))
micropython.heap_unlock()
print(count)
