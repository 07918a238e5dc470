"""Reads a user's file as text, within a limit."""

from pathlib import Path

from ..errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with plain newlines and no byte-order mark."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A pipe or a device has no size to ask for, so the read is bounded as well.
            data = file.read(max_bytes + 1) if size <= max_bytes else b""
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if max(size, len(data)) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
