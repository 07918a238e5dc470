"""u-blox u-connectLocate anchor: the azimuth of each Bluetooth tag, as `+UUDF` lines."""

from .lines import LineDriver


class Device(LineDriver):
    chatty = False

    def parse(self, line: str) -> "tuple[int | None, int, int]":
        # Tag, RSSI, azimuth, elevation, reserved, channel, anchor, text, uptime and perhaps a count.
        fields = line[line.rindex("+UUDF:") + 6 :].split(",")
        azimuth_deg = int(fields[2])
        if len(fields) < 9 or fields[6][0] != '"' or abs(azimuth_deg) > 90:
            raise ValueError
        return self.config["tags"].get(fields[0]), 0, (45 - azimuth_deg * 16384) // 90
