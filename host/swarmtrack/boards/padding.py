"""Gives a compiled module that has no constants one that it never uses, which saves a board heap.

MicroPython keeps a module's names and then its constants in one block. With no constants, the pointer to them
may lie just past that block, and the collector takes it for a use of the next. Often that is the module's
top-level code, which then stays, with every class body and spent constructor: up to 1 KiB a module.
"""

import io

VERSION = 6  # of the .mpy format; older interpreters have no such block
HEADER_BYTES = 4
HAS_ARCHITECTURE_FLAGS = 0x40
NONE = b"\x01"


def with_a_constant(compiled: bytes) -> bytes:
    """After the header come the counts of names and of constants, the names, the constants and the code."""
    file = io.BytesIO(compiled)
    _, version, features, _ = file.read(HEADER_BYTES)
    if version != VERSION or features & HAS_ARCHITECTURE_FLAGS:
        return compiled
    names = _read_number(file)
    count_at = file.tell()
    if _read_number(file):
        return compiled
    for _ in range(names):
        size, is_built_in = divmod(_read_number(file), 2)
        if not is_built_in:
            file.read(size + 1)  # it ends in a zero
    return compiled[:count_at] + b"\x01" + compiled[count_at + 1 : file.tell()] + NONE + file.read()


def _read_number(file: io.BytesIO) -> int:
    """Seven bits to a byte, the high ones first; the top bit says that more follow."""
    number = 0
    while (byte := file.read(1)[0]) & 0x80:
        number = number << 7 | byte & 0x7F
    return number << 7 | byte
