"""Pycom's hardware holds one unfinished hash."""

import uhashlib

_unfinished = []


class sha256:  # noqa: N801
    def __init__(self, data=b""):
        if _unfinished:
            raise OSError("only one active hash operation is permitted at a time")
        _unfinished.append(self)
        self._hash = uhashlib.sha256(data)
        self.update = self._hash.update

    def digest(self):
        _unfinished.clear()
        return self._hash.digest()
