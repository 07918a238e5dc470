"""Puts a node on a board: MicroPython itself if asked, then the files, then a self-test."""

import itertools
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from swarmtrack_protocol.update.parcel import FOLDERS, PARCEL

from ..errors import InputError
from ..gateway.sources.port import RECONNECT_S, FollowedPort, usb_socket
from .bundle import OWN_PACKAGES
from .device import Device, connect
from .node_files import PORTS

IMAGE_OFFSETS = {"esp32": "0x1000", "esp32s3": "0", "esp32c3": "0"}
FIRST_BOOT_S = 30  # MicroPython formats its file system before it opens its USB port
_OWN_MAIN = b'"""swarmtrack\'s main.py'
# One in our packages, or a plug-in, which is named after its file and its content's checksum.
_OWN_MODULE = re.compile(rf"(({'|'.join(OWN_PACKAGES)})/.+|plugin_\w*_[0-9a-f]{{8}})\.mpy")

Say = Callable[[str], None]


def install_image(port: str, board: str, image: Path, erase: bool) -> FollowedPort:
    """The port of a chip that is its own USB device then vanishes for a while, and may get another name."""
    if board not in IMAGE_OFFSETS:
        raise InputError("--image is for ESP32 boards; update a Pycom with Pycom's own tool")
    with image.open("rb") as file:
        if file.read(1) != b"\xe9":
            raise InputError(
                f"{image}: not an ESP32 image. Take the board's .bin from micropython.org/download"
            )
    followed = FollowedPort(str(Path(port).resolve()) if Path(port).is_symlink() else port, usb_socket)
    options = ["--erase-all"] if erase else []
    _run_tool(
        "esptool", "--chip", board, "--port", port, "write-flash", *options, IMAGE_OFFSETS[board], str(image)
    )
    return followed


def wait_for_micropython(followed: FollowedPort) -> str:
    """The name of the port on which a freshly installed image answers."""
    deadline_s = time.monotonic() + FIRST_BOOT_S
    while True:
        try:
            port = followed.find()
            with connect(port):
                return port
        except InputError:
            if time.monotonic() > deadline_s:
                raise InputError(
                    "the image is installed, but the board has not come back. Press its reset button, "
                    "and flash again without --image; its port may have another name now"
                ) from None
            time.sleep(RECONNECT_S)


def install_packages(port: str, packages: tuple[str, ...]) -> None:
    _run_tool("mpremote", "connect", port, "resume", "mip", "install", *packages)


def copy_files(device: Device, files: dict[str, bytes], say: Say, advance: Callable[[], None]) -> int:
    """How many files had to be copied. Until the last is, the board has no main.py and stays at its REPL."""
    main = device.read("main.py")
    if main is not None and not main.startswith(_OWN_MAIN):
        names = (f"main-{number}.bak" for number in itertools.count(1))
        kept = next(name for name in names if not device.exists(name))
        device.rename("main.py", kept)
        say(f"The board's own main.py is kept as {kept}.")
    if crash := device.read("crash.txt"):
        text = "".join(char for char in crash.decode(errors="replace") if char.isprintable() or char == "\n")
        say(f"The board's last crash, kept as crash.old:\n{text.strip()}")
        device.remove("crash.old")
        device.rename("crash.txt", "crash.old")
    _remove_updates(device)
    _remove_stale_modules(device, files)
    copied = 0
    for path, data in files.items():
        if not device.holds(path, data):
            if not copied:
                device.remove("main.py")
            device.write(path, data)
            copied += 1
        advance()
    return copied


def _remove_updates(device: Device) -> None:
    """They would be run in place of the cable's version."""
    for folder in FOLDERS:
        if device.exists(folder.rstrip("/")):
            device.remove("main.py")
            _remove_folder(device, folder.rstrip("/"))
    device.remove(PARCEL)


def _remove_folder(device: Device, folder: str) -> None:
    for path in device.files_in(folder):
        device.remove(path)
    for inner in device.folders_in(folder):
        _remove_folder(device, inner)
    device.remove_if_empty(folder)


def _remove_stale_modules(device: Device, files: dict[str, bytes], folder: str = "") -> None:
    """Those of another release or role fill the flash, and even an empty folder hides a module."""
    for path in device.files_in(folder):
        if _OWN_MODULE.fullmatch(path) and path not in files:
            device.remove("main.py")
            device.remove(path)
    for inner in device.folders_in(folder):
        if inner.partition("/")[0] in OWN_PACKAGES:
            _remove_stale_modules(device, files, inner)
            device.remove_if_empty(inner)


def self_test(device: Device, say: Say) -> dict[str, int]:
    """What the board found, with its stopwatch's times."""
    result: dict[str, int] = device.evaluate(f"from {PORTS}.selftest import run; print(repr(run()))")
    if result["expects_frames"] and not result["frames"]:
        raise InputError(
            "self-test: the files are in place, but the sensor sends nothing. Check its power and pins"
        )
    sensor = f"{result['frames']} sensor frames, " if result["frames"] else ""
    battery = f"battery at {result['battery'] / 65535:.0%}, " if result["battery"] >= 0 else ""
    say(
        f"Self-test passed: {sensor}{battery}{result['packets']} packets heard, "
        f"{result['free_bytes'] // 1024} KiB of heap free."
    )
    return result


def _run_tool(tool: str, *arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", tool, *arguments], check=False).returncode:
        raise InputError(f"{tool} failed, for the reason above")
