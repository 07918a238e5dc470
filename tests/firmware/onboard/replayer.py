"""Feeds recorded inputs to nodes under MicroPython, and compares every call that they make to their board.

A trace has a JSON line for each boot, [role, settings, key], and for each event,
[time, method, arguments, calls]. A call is [name, arguments, result]. Bytes are hexadecimal text.
"""

import binascii
import json


def written(value):
    if isinstance(value, list):
        return [written(item) for item in value]
    return binascii.hexlify(value).decode() if isinstance(value, (bytes, bytearray)) else value


def read(value):
    return binascii.unhexlify(value) if isinstance(value, str) else value


class Board:
    """With a cipher it seals and opens by itself, so that the bytes on air are this interpreter's own."""

    def __init__(self, cipher=None):
        self.cipher = cipher
        self.time = 0
        self.calls = []
        self.sent = 0
        self.restamps = {}

    def send(self, packet, reach, restamp=None):
        self.sent += 1
        if restamp:
            self.restamps[self.sent] = restamp
        self.answer("send", (packet, reach))

    def restamp(self, number, delay_ms, expected):
        if self.restamps.pop(number)(delay_ms) != expected:
            raise AssertionError("packet %d is restamped otherwise" % number)

    def now_ms(self):
        return self.time

    def __getattr__(self, name):
        if name == "dropped":
            return self.answer(name, ())
        return lambda *arguments: self.answer(name, arguments)

    def answer(self, name, arguments):
        made = [name, [written(argument) for argument in arguments]]
        expected = self.calls.pop(0) if self.calls else None
        if not expected or expected[:2] != made:
            raise AssertionError("called %s, not %s" % (made, expected))
        result = read(expected[2])
        if self.cipher and name in ("seal", "unseal") and getattr(self.cipher, name)(*arguments) != result:
            raise AssertionError("the cipher differs on %s" % made)
        return result


def create(role, settings, board):
    from swarmtrack_firmware.settings import Settings

    module, name = role.split(":")
    return getattr(__import__(module, None, None, (name,)), name)(board, Settings(settings))


def play(path, make_cipher=None, make_node=create):
    """Yields after each event."""
    with open(path) as trace:
        for line in trace:
            entry = json.loads(line)
            if len(entry) == 3:
                role, settings, key = entry
                number = settings["node"]
                board = Board(make_cipher and make_cipher(read(key)))
                continue
            board.time, method, arguments, board.calls = entry
            try:
                if method == "create":
                    node = make_node(role, settings, board)
                    settings = None
                else:
                    getattr(board if method == "restamp" else node, method)(
                        *[read(argument) for argument in arguments]
                    )
                if board.calls:
                    raise AssertionError("did not call %s" % board.calls[0])
            except Exception:
                print("node", number, "at", board.time, "ms, in", method, arguments)
                raise
            entry = line = arguments = None
            yield
