"""Makerfabs UWB angle-of-arrival anchor: lines of `JS`, a length in four hexadecimal digits, and JSON."""

from .lines import LineDriver
from .serial import azimuth


def _centimetres(report: str, key: str) -> int:
    start = report.index(key) + len(key)
    value = int(report[start : report.index(",", start)][:7])
    if abs(value) > 32767:
        raise ValueError
    return value


class Device(LineDriver):
    chatty = False

    def parse(self, line: str) -> "tuple[int | None, int, int]":
        start = line.rindex("JS")
        report = line[start + 6 :].rstrip()
        if len(report) != int(line[start + 2 : start + 6], 16) or not report.startswith('{"TWR"'):
            raise ValueError
        start = report.index('"a16":"') + 7
        address = report[start : start + 4]
        tags = self.config["tags"]
        tag = tags.get(address) if tags else int(address, 16) & 0xFFFF
        # "P" is a phase difference and no bearing. A tag that touches the anchor can read below zero.
        bearing = azimuth(_centimetres(report, '"Xcm":'), _centimetres(report, '"Ycm":'))
        return tag, max(0, _centimetres(report, '"D":')), bearing
