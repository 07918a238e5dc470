"""The rows that a run's gateway gave."""

import io
import pickle
from collections.abc import Iterable

from ..gateway.core import Final
from ..gateway.storage.track_csv import COLUMNS, values_of
from .spool import ByteSpool, Spool


class TrackLog:
    def __init__(self) -> None:
        self.rows = Spool(len(COLUMNS))
        self._finals = ByteSpool()  # pickled, since a row's cloud has no fixed size

    def record(self, finals: Iterable[Final]) -> None:
        for final in finals:
            if final.rows:
                self._finals.write(pickle.dumps(final))
                for values in values_of([final]):
                    self.rows.append(values)

    def finals(self) -> list[Final]:
        file, finals = io.BytesIO(self._finals.read()), []
        while file.tell() < self._finals.size_bytes:
            finals.append(pickle.load(file))
        return finals
