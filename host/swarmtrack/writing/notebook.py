"""How runs and sweeps show in a notebook."""

import html
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def data_frame(data: Any, columns: Sequence[str] | None = None) -> "DataFrame":
    try:
        from pandas import DataFrame
    except ImportError:
        raise InputError(
            "tables need the notebook extra: pip install '.[notebook]' in the checkout"
        ) from None
    return DataFrame(data, columns=columns)


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        opening = f'<{tag} style="text-align: left">'
        return f"<tr>{''.join(f'{opening}{html.escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{line('th', header)}{body}</table>"
