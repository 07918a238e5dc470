"""A board's REPL, through mpremote."""

import ast
import contextlib
import hashlib
import io
import stat
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from time import monotonic
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport
from mpy_cross.versions import mpy_version

from ..errors import InputError
from .compiler import Interpreter

CONNECT_TRIES = 3
# In the order of the numbers in `sys.implementation._mpy`.
_ARCHITECTURES = {2: "x64", 10: "xtensawin", 11: "rv32imc"}
_PYCOM_PLATFORMS = {"LoPy", "LoPy4", "FiPy"}
_PROBE = """
import gc, os, sys
for name in list(sys.modules):
    if name.startswith('swarmtrack'):
        del sys.modules[name]
gc.collect()
i = sys.implementation
print(repr((sys.platform, getattr(i, '_machine', ''), tuple(i.version[:3]), getattr(i, '_mpy', 0))))
"""


class Device:
    def __init__(self, transport: Any) -> None:
        self._transport = transport
        self.platform, self.machine, self.version, self._mpy = self.evaluate(_PROBE)

    @property
    def board(self) -> str | None:
        if self.platform in _PYCOM_PLATFORMS:
            return "pycom"
        if self.platform != "esp32":
            return None
        chip = self.machine.rpartition(" with ")[2].lower().replace("-", "")
        return chip if chip in ("esp32", "esp32s3", "esp32c3") else None

    @property
    def interpreter(self) -> Interpreter:
        if self.version >= (1, 23):
            return Interpreter(architecture=_ARCHITECTURES.get(self._mpy >> 10 & 15))
        if self.platform not in _PYCOM_PLATFORMS or self.version < (1, 11):
            raise InputError(
                f"the board runs MicroPython {self.version[0]}.{self.version[1]}, which is too old. "
                "An ESP32 needs 1.23 (--image installs it), and a Pycom needs firmware 1.20.2"
            )
        return Interpreter(release=mpy_version(".".join(map(str, self.version)), None))

    def evaluate(self, code: str) -> Any:
        """The value that the code prints last. Drivers may print before it."""
        return ast.literal_eval(self._transport.exec(code).decode(errors="replace").splitlines()[-1])

    def timed_lines(self, code: str) -> list[tuple[float, str]]:
        """Each line that the code prints, with this computer's time in seconds when it had arrived."""
        printed, ends_s = bytearray(), []

        def take(data: bytes) -> None:
            printed.extend(data)
            ends_s.extend([monotonic()] * data.count(b"\n"))

        self._transport.exec(code, take)
        return list(zip(ends_s, printed.decode(errors="replace").split("\n"), strict=False))

    def can_import(self, module: str, name: str) -> bool:
        try:
            self._transport.exec(f"from {module} import {name}")
        except TransportExecError:
            return False
        return True

    def exists(self, path: str) -> bool:
        return bool(self._transport.fs_exists(path))

    def read(self, path: str) -> bytes | None:
        return bytes(self._transport.fs_readfile(path)) if self.exists(path) else None

    def holds(self, path: str, data: bytes) -> bool:
        return (
            self.exists(path) and self._transport.fs_hashfile(path, "sha256") == hashlib.sha256(data).digest()
        )

    def write(self, path: str, data: bytes) -> None:
        """Copy and verify. The file gets its name only once it is whole."""
        for folder in reversed(PurePosixPath(path).parents[:-1]):
            if not self.exists(str(folder)):
                self._transport.fs_mkdir(str(folder))
        self._transport.fs_writefile("copy.part", data)
        if not self.holds("copy.part", data):
            raise InputError(
                f"{path} was damaged on its way to the board. Try another cable, and flash again"
            )
        self.remove(path)
        self.rename("copy.part", path)

    def remove(self, path: str) -> None:
        if self.exists(path):
            self._transport.fs_rmfile(path)

    def files_in(self, folder: str) -> list[str]:
        return self._entries(folder, stat.S_ISREG)

    def folders_in(self, folder: str) -> list[str]:
        return self._entries(folder, stat.S_ISDIR)

    def _entries(self, folder: str, is_wanted: Callable[[int], bool]) -> list[str]:
        entries = self._transport.fs_listdir(folder)
        return [str(PurePosixPath(folder, entry.name)) for entry in entries if is_wanted(entry.st_mode)]

    def remove_if_empty(self, folder: str) -> None:
        if not self._transport.fs_listdir(folder):
            self._transport.fs_rmdir(folder)

    def rename(self, path: str, new_path: str) -> None:
        self._transport.exec(f"os.rename({path!r}, {new_path!r})")

    def restart(self) -> None:
        self._transport.exec_raw_no_follow("import machine, time; time.sleep_ms(100); machine.reset()")


@contextlib.contextmanager
def connect(port: str) -> Iterator[Device]:
    """Stops whatever the board runs. Every failure of the line or the board becomes an InputError."""
    try:
        transport = SerialTransport(port, timeout=1)
    except (TransportError, ValueError):
        raise InputError(
            f"{port}: cannot open it. Is it plugged in, yours to use, and not held by a gateway?"
        ) from None
    try:
        _enter_repl(transport, port)
        yield Device(transport)
    except TransportExecError as error:
        raise InputError(f"{port}: the board reports\n{error.error_output.strip()}") from None
    except (TransportError, OSError) as error:
        raise InputError(f"{port}: {error}. Nothing is harmed: run the same command again") from None
    finally:
        with contextlib.suppress(OSError):
            transport.close()


def _enter_repl(transport: Any, port: str) -> None:
    # Opening a port resets some boards, which then miss the first Ctrl-C.
    for _ in range(CONNECT_TRIES):
        with contextlib.suppress(TransportError), contextlib.redirect_stdout(io.StringIO()):
            transport.enter_raw_repl(soft_reset=False, timeout_overall=3)
            return
    raise InputError(f"{port}: no MicroPython answers. Install it with --image FILE --board BOARD")
