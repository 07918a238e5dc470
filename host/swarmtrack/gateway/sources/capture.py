"""Reading a file of what a sink wrote."""

import threading
from collections.abc import Iterator
from pathlib import Path

from swarmtrack_protocol.kinds import ORIGIN_PERIOD

from ...errors import InputError
from ...site import Layout, Site
from ..line.formats import Formats
from ..line.stream import Received, Stream
from ..service import Service

CHUNK_BYTES = 1 << 15
# A sink writes a frame every period, so a file with none this far in is something else.
SEARCH_BYTES = 4 << 20


class Capture:
    def __init__(self, path: Path, site: Site, layout: Layout) -> None:
        """Checks that the file is of this site, before anything is written."""
        self.path = path
        self._formats = Formats(site, layout)
        stream = Stream(self._formats)
        for number, chunk in enumerate(self._chunks(0)):
            stream.feed(chunk, Received())
            if stream.boot is not None or number * CHUNK_BYTES > SEARCH_BYTES:
                break
        if stream.boot is None:
            raise InputError(f"{path}: {stream.mismatch or 'there is no frame from a sink in this file'}")

    def close(self) -> None:
        """The file is open only while it is read."""

    def serve(self, service: Service, stop: threading.Event) -> None:
        service.gateway.dating.open_file(self.path.stat().st_mtime, self._last_period())
        for chunk in self._chunks(0):
            if stop.is_set():
                return
            service.feed(chunk, None)
        service.finish_capture()

    def _last_period(self) -> int:
        """By the file's end alone. Where that misleads, the dates are corrected once all is read."""
        stream = Stream(self._formats)
        start = max(0, self.path.stat().st_size - CHUNK_BYTES // 4)
        stream.feed(b"".join(self._chunks(start)), Received())
        return stream.newest.period if stream.newest else ORIGIN_PERIOD

    def _chunks(self, start: int) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(start)
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
