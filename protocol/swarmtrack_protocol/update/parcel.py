"""A parcel: all that one update changes, the same bytes for every board.

    count, index    for each board that changes, by rising id: where its record and its plan are
    files           each changed module, once
    records         one for each of those boards, wrapped under its own key, with number and plan as context
    plans           one for each group of boards that change alike
    digest          of all that, against damage

Modules, plans and records lie in any order. The last two are rows of fields, each after two bytes of length.

    record          its head; the board's `site.key`, or nothing if that stays; the plan's key; its own lines
    plan            a row that is wrapped under the plan's key; then an entry for each module that changes
    that row        its head; the board's `strays.json`; the group's lines

A line is a line of `node.json`, after two bytes of its index. An entry is a place among the files, the digest
of what is there, and a path; a module of no bytes is removed. Whatever a parcel leaves out is copied from the
running version, and the record's checksum shows that the result is the one that the host meant.
"""

from hashlib import sha256

from ..bits import unpack
from ..native import const

COUNT_FIELDS = (16,)  # also a field's length, a line's index and an update's number
COUNT_BYTES = const(2)
INDEX_FIELDS = (16, 24, 16, 24, 16)  # board; offset and size of its record; of its plan
INDEX_BYTES = const(12)
RECORD_FIELDS = (24, 30)  # the checksum of the whole version, the milliseconds that a trial may take
PLAN_FIELDS = (16, 8)  # the lines of node.json; whether nothing is to be copied
ENTRY_FIELDS = (24, 24)  # offset, size
ENTRY_BYTES = const(6)
_CHECKSUM_FIELDS = (24,)

# On a board. A version is the files whose paths start so; the rest are outside any.
VERSION_PATHS = ("swarmtrack_", "plugin_", "node.json", "site.key")
FOLDERS = ("v-a/", "v-b/")  # of the versions that came by radio, as in main.py
PARCEL = "update.bin"
KEYS = "update.key"  # a phase, that link of the chain, the courier key, and the board's own
KEYS_BYTES = const(50)


def split_fields(row: bytes) -> "list[bytes]":
    fields = []
    start = 0
    while start < len(row):
        end = start + COUNT_BYTES + unpack(COUNT_FIELDS, row[start : start + COUNT_BYTES])[0]
        fields.append(row[start + COUNT_BYTES : end])
        start = end
    return fields


def checksum_term(path: str, digest: bytes) -> int:
    """A version's checksum is the XOR of these, since boards list their files in any order."""
    return unpack(_CHECKSUM_FIELDS, sha256(digest + path.encode()).digest())[0]
