"""The sink's serial port: finding it, holding it alone, and reading it for as long as the gateway runs."""

import errno
import select
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from ...errors import InputError
from ..service import Service
from .clocks import read_clocks

BAUD = 115_200
WAIT_S = 0.1
RECONNECT_S = 0.25
SILENT_AFTER_S = 10.0
SILENT_AFTER_PERIODS = 6  # a sink listens for a few before it writes a tick
REOPEN_AFTER_SILENCES = 6  # a network port can die without a word

# Espressif, Pycom (Microchip), MicroPython, and the bridges on ESP32 boards: CP210x, CH34x, FTDI.
_BOARD_VENDORS = {0x303A, 0x04D8, 0xF055, 0x10C4, 0x1A86, 0x0403}


class PortBusyError(InputError):
    pass


class PortAbsentError(InputError):
    pass


def find_sink() -> str:
    """The one port that looks like a board. Others are never opened, since that can reset what is on them."""
    ports = sorted(list_ports.comports())
    boards = [port for port in ports if port.vid in _BOARD_VENDORS]
    if len(boards) == 1:
        return str(boards[0].device)
    listing = "".join(f"\n  {port.device}  {port.description}" for port in boards or ports)
    if boards:
        raise InputError(f"several boards are attached; name the port:{listing}")
    raise PortAbsentError(
        "no board is attached" + (f"; if one of these is it, name it:{listing}" if ports else "")
    )


def usb_board(port: ListPortInfo) -> Hashable:
    return port.vid and (port.vid, port.pid, port.serial_number, port.location)


def usb_socket(port: ListPortInfo) -> Hashable:
    """Where it is plugged in, which alone outlasts new firmware on a chip that is its own USB device."""
    return port.location and port.location.partition(":")[0]


class FollowedPort:
    """A board that restarts or is plugged in again can get another name. `identify` tells which it is."""

    def __init__(self, name: str, identify: Callable[[ListPortInfo], Hashable]) -> None:
        self._name = name
        self._identify = identify
        self._identity = next((identify(port) for port in list_ports.comports() if port.device == name), None)

    def find(self) -> str:
        if not self._identity:
            return self._name
        same = [str(port.device) for port in list_ports.comports() if self._identify(port) == self._identity]
        if self._name in same:
            return self._name
        if len(same) != 1:
            raise PortAbsentError(f"{self._name} is unplugged")
        return same[0]


class Port:
    def __init__(self, source: str | None, baud: int = BAUD, *, may_be_absent: bool = False) -> None:
        """Opens at once, so that an unusable port is an error. With no source, it looks for the sink.

        One that `may_be_absent` is waited for in `serve`.
        """
        self._source = source
        self.name = source or ""
        self._baud = baud
        self._line: serial.Serial | None = None
        self._followed: FollowedPort | None = None
        self._absence = ""
        try:
            self._connect()
        except PortAbsentError as error:
            if not may_be_absent:
                raise
            self._absence = str(error)

    def _connect(self) -> None:
        self.name = self._followed.find() if self._followed else self._source or find_sink()
        try:
            self._open()
        except (OSError, ValueError) as error:
            reason = error.__context__ if isinstance(error.__context__, OSError) else error
            text = f"{self.name}: {getattr(reason, 'strerror', None) or reason}"
            if isinstance(reason, PermissionError):
                raise InputError(f"{text}; is this user in the group that owns the port?") from None
            may_come = isinstance(reason, FileNotFoundError) or (
                isinstance(error, OSError) and "://" in self.name
            )
            raise (PortAbsentError if may_come else InputError)(text) from None
        self._followed = FollowedPort(self.name, usb_board)

    def _open(self) -> None:
        line = serial.serial_for_url(
            self.name, self._baud, timeout=0, write_timeout=WAIT_S, exclusive=True, do_not_open=True
        )
        # pyserial discards what is waiting when it opens, and that may be frames.
        for name in ("reset_input_buffer", "_reset_input_buffer"):
            setattr(line, name, lambda: None)
        try:
            # DTR and RTS stay at their defaults: setting them one after the other resets an ESP32.
            line.open()
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EBUSY):
                raise PortBusyError(f"{self.name}: another gateway or program holds this port") from None
            raise
        try:
            self._descriptor: int | None = line.fileno()
        except OSError:
            self._descriptor = None
            line.timeout = WAIT_S
        self._line = line

    def close(self) -> None:
        if self._line:
            with suppress(OSError):
                self._line.rts = False  # before DTR falls, or an ESP32 resets
            with suppress(OSError):
                self._line.close()
            self._line = None

    def serve(self, service: Service, stop: threading.Event) -> None:
        """Pass bytes both ways through unplugging and resets, until told to stop or to restart."""
        service.wait(*read_clocks())
        if self._absence and not self._line:
            service.note("disconnected", f"waiting for the sink: {self._absence}", "not connected")
        while not (stop.is_set() or service.updates.must_restart):
            if self._line:
                service.note("connected", f"reading {self.name}", "waiting for the sink")
                reason = self._pump(self._line, service, stop)
                if reason:
                    self.close()
                    service.gateway.stream.reset_line()
                    service.note("disconnected", f"{self.name}: {reason}; trying again", "not connected")
                    service.commit()
            else:
                time.sleep(RECONNECT_S)
                service.wait(*read_clocks())
                self._try_again(service)

    def _try_again(self, service: Service) -> None:
        try:
            self._connect()
        except PortAbsentError:
            pass
        except InputError as error:
            # A port that has just appeared may get its permissions a moment later.
            if str(error) != self._absence:
                self._absence = str(error)
                service.note("disconnected", f"{error}; trying again", "not connected")

    def _pump(self, line: serial.Serial, service: Service, stop: threading.Event) -> str | None:
        """Returns why the line failed."""
        silent_after_s = max(SILENT_AFTER_S, SILENT_AFTER_PERIODS * service.site.period_s)
        opened_s = time.monotonic()
        while not (stop.is_set() or service.updates.must_restart):
            try:
                data = self._read(line)
            except OSError:
                return "the port has gone"
            if reply := service.feed(data, *read_clocks()):
                # The next read shows whether the line is dead, and every command is sent again if need be.
                with suppress(OSError):
                    line.write(reply)
            quiet_s = time.monotonic() - max(service.heard_s, opened_s)
            if quiet_s > silent_after_s and not service.gateway.stream.mismatch:
                if service.sink != "sink silent":
                    service.note("sink silent", f"no frame from the sink for {quiet_s:.0f} s", "sink silent")
                if quiet_s > REOPEN_AFTER_SILENCES * silent_after_s:
                    return "nothing arrives"
        return None

    def _read(self, line: serial.Serial) -> bytes:
        if self._descriptor is None:
            return bytes(line.read(max(1, line.in_waiting)))
        return bytes(line.read(1 << 16)) if select.select([self._descriptor], [], [], WAIT_S)[0] else b""
