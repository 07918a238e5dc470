"""The one interface between node logic and the world. Ports and the emulator implement it.

A board calls its role's `start` once, then `on_timer`, `on_packet`, a node's `on_reading` and the sink's
`on_serial`: one at a time, and never from inside one of its own methods. Packets that are waiting go before a
timer that is due, so that a late board does not miss a reply which it already has; but at most 32 in a row.
Only type checkers import this.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol


class UpdatePort(Protocol):
    """What only an update needs of a board. Paths are from the root of its file system."""

    def size(self, path: str) -> int:
        """-1 where there is no such file."""

    def read(self, path: str, offset: int, size: int) -> bytes:
        """Up to `size` bytes; none past the file's end, or where it cannot be read."""

    def append(self, path: str, blocks: "Iterable[bytes]") -> None:
        """Add to a file, or begin it and its folders. Raises OSError where the flash is full or failing."""

    def remove(self, path: str) -> None:
        """Remove a file, whether it is there or not, and the folders that this leaves empty."""

    def walk(self, folder: str) -> "Iterator[str]":
        """The paths of a version's files within a folder, from there on. It is empty or ends in a slash."""

    def clear(self, folder: str) -> "Iterator[None]":
        """Remove a folder with all in it, pausing after each file."""

    def tune(self, radio: "dict[str, Any] | None") -> None:
        """Restart the radio with other settings, or with its own."""

    def restart(self) -> None:
        """Reset the board."""

    def unload(self, *parts: str) -> None:
        """Free the modules that have one of these in their names."""

    def close(self) -> None:
        """The agent has gone: free its modules, and give the node back its scheme."""


class Board(Protocol):
    dropped: int  # packets that the radio could not send or keep

    def now_ms(self) -> int:
        """The board's own clock, wrapping at 2**30. It stands still, at the event's time, during a call.

        A packet's time is its arrival, unless that is before the last event's: time never runs back.
        """

    def heard_ago_ms(self) -> int:
        """How long before `now_ms` the packet being handled arrived."""

    def set_timer(self, timer: int, delay_ms: int) -> None:
        """Call `on_timer(timer)` once after the delay, in place of its earlier setting. See `timers`."""

    def set_timeout(self, timer: int, delay_ms: int) -> None:
        """As `set_timer`, but the delay begins once this call has ended and no packet is left to send."""

    def cancel_timer(self, timer: int) -> None:
        """Stop a timer, whether it runs or not."""

    def send(self, packet: bytes, reach: int, restamp: "Callable[[int], bytes] | None" = None) -> None:
        """Queue a broadcast, with carrier sense and back-off. `reach`, in position units, is a hint.

        A packet that tells the time has a `restamp`. Just before each try at the channel, that is given the
        milliseconds from this call's `now_ms` to the sending, and makes the packet to send instead. Only one
        of them may go on air, since they share a nonce.
        """

    def listen(self, active: bool) -> None:
        """Switch the receiver on or off; it starts on. Queued packets still go out."""

    def slept_ms(self) -> int:
        """How much of `now_ms` an RC oscillator has counted, with the processor asleep. It wraps likewise."""

    def steer_clock(self, early_ms: int, trim: int) -> None:
        """Bring every timer so much forward. From now on count `trim` parts in 2**20 more of each sleep."""

    def sleep_deeply(self, delay_ms: int, saved: bytes) -> None:
        """Once this call has ended, switch all off. After the delay start afresh, with `now_ms` from 0.

        Only a tag whose settings call for it has this, and `take_saved`.
        """

    def take_saved(self) -> "bytes | None":
        """What was saved for the deep sleep that this start ends; and that only once."""

    def signal(self) -> int:
        """The strength of the packet being handled, as a level; 0 where the node has no use for it."""

    def write_serial(self, data: bytes) -> None:
        """Write to the gateway without waiting for it."""

    def battery(self) -> int:
        """Charge left, from 0 to 65535; full where the board cannot tell."""

    def load(self, name: str) -> "bytes | None":
        """What `store` last kept under this name."""

    def store(self, name: str, data: bytes) -> None:
        """Keep a small record. After a power cut `load` gives the old one or the new one, whole."""

    def list_files(self) -> "list[int]":
        """The numbers of the files on flash. Only the sink has any, and no call on them raises."""

    def free_bytes(self) -> int:
        """The room left for files; 0 where the file system fails."""

    def append_file(self, number: int, blocks: "list[bytes]") -> bool:
        """Add to a file, or begin it, in one write. After False it may end in a part of these blocks."""

    def read_file(self, number: int, offset: int, size: int) -> bytes:
        """Up to `size` bytes; none past the file's end, or where it cannot be read."""

    def erase_file(self, number: int) -> None:
        """Remove a file, whether it is there or not."""

    def update_port(self) -> UpdatePort:
        """Loaded before the agent. If the heap has no room for that, a node does without its scheme."""

    def entropy(self) -> int:
        """30 random bits."""

    def seal(self, nonce: bytes, header: bytes, payload: bytes, key: bytes = b"") -> bytes:
        """AES-CCM with a 13-byte nonce: the encrypted payload and a 4-byte tag. No key means the board's."""

    def unseal(self, nonce: bytes, header: bytes, sealed: bytes, key: bytes = b"") -> "bytes | None":
        """The payload, or None where the tag is wrong."""

    def encrypt_block(self, block: bytes) -> bytes:
        """AES under the board's key."""

    def note_heard(self) -> None:
        """The radio has given a sound packet. `unseal` notes that by itself."""
