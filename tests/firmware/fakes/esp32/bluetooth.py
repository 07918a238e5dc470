"""A Bluetooth radio with no beacon near."""

import world


class BLE:
    def active(self, on):
        if on and world.has_heap_grown():
            raise OSError(12)

    def irq(self, handler):
        pass

    def gap_scan(self, duration_ms, interval_us=1280000, window_us=11250):
        pass
