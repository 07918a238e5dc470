"""The error that users see as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user gave is wrong. The message names the file, key or line, and the cause."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likeliest meaning, or else the choices."""
    choices = list(known)
    close = get_close_matches(word.lower(), choices, n=1, cutoff=0.7)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
