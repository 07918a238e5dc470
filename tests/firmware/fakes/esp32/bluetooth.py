"""A Bluetooth radio. The faults' "adverts" are what it can hear, once a second each.

Each is an address's type, the address, the strength and the data. They are told when their scan ends.
"""

from binascii import unhexlify

import world

_INTERVAL_US = 1005000


class BLE:
    _from_us = None

    def active(self, on):
        if on and world.has_heap_grown():
            raise OSError(12)

    def irq(self, handler):
        self._handler = handler

    def gap_scan(self, duration_ms, interval_us=1280000, window_us=11250):
        if self._from_us is not None and self._from_us // _INTERVAL_US != world.now_us // _INTERVAL_US:
            for kind, address, dbm, data in world.faults.get("adverts", ()):
                self._handler(5, (kind, memoryview(unhexlify(address)), 0, dbm, memoryview(unhexlify(data))))
        self._from_us = None if duration_ms is None else world.now_us
