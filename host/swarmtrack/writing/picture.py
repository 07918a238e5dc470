"""A matplotlib figure that keeps its style, and that a notebook shows with no need of pyplot."""

import io
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure


class Picture(Figure):
    def __init__(self, style: Any, **options: Any) -> None:
        super().__init__(**options)
        self._style = style

    def savefig(self, fname: Any, **options: Any) -> None:
        with rc_context(self._style):  # ticks and their labels are made only now
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()
