"""Reads a user's file as lines of text, within the limits."""

import itertools
import stat
from collections.abc import Generator
from pathlib import Path

from ..errors import InputError
from ..limits import MAX_LINE_CHARACTERS


def read_lines(path: Path, max_bytes: int, max_lines: int) -> Generator[str, None, None]:
    """The file's lines, with plain newlines and no byte-order mark."""
    try:
        if check_file(path, max_bytes) > max_lines and count_lines(path) > max_lines:
            raise InputError(f"{path}: longer than the limit of {max_lines:,} lines")
        with path.open(encoding="utf-8-sig") as file:
            for number in itertools.count(1):
                line = file.readline(MAX_LINE_CHARACTERS + 1)
                if not line:
                    return
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
                    )
                yield line
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it with the encoding UTF-8") from None


def check_file(path: Path, max_bytes: int) -> int:
    """Its size in bytes."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: not a file")
    if status.st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes >> 20} MiB")
    return status.st_size


def count_lines(path: Path) -> int:
    """Far quicker than parsing them, so that a refusal is quick too."""
    ends = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            block += file.read(block.endswith(b"\r"))  # its line feed belongs with it
            ends += block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)
    return ends
