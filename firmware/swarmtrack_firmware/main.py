"""swarmtrack's main.py: runs the node under a watchdog, and restarts it after a crash. Ctrl-C stops it."""

import gc
import sys
import time

import machine
import uio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STEADY_MS = 60000  # a crash after this long is not held against the version
unsteady = [""]  # the folder of the running version, until then


def versions() -> "Any":
    module = __import__("boot_versions")
    del sys.modules["boot_versions"]
    return module


def run() -> None:
    watchdog = machine.WDT(timeout=20000)
    started_ms = time.ticks_ms()
    folder, version, trial_ms = versions().choose(machine.reset_cause() == machine.DEEPSLEEP_RESET)
    unsteady[0] = folder
    # Pycom's own reset() goes by way of the watchdog, so there the cause tells nothing.
    if "Py" not in sys.platform and machine.reset_cause() == machine.WDT_RESET:
        versions().record("restarted by the watchdog\n", folder)
    if folder:
        sys.path.insert(0, folder[:-1])
    from swarmtrack_firmware.ports.assembly import assemble

    board = assemble(folder, version, trial_ms > 0)
    try:
        board.start()
        while True:
            watchdog.feed()
            board.step()
            if unsteady[0] and time.ticks_diff(time.ticks_ms(), started_ms) > (trial_ms or STEADY_MS):
                versions().settle(folder)
                unsteady[0] = ""
    finally:
        board.close()


def main() -> None:
    if machine.reset_cause() != machine.DEEPSLEEP_RESET:
        time.sleep_ms(1000)  # a Ctrl-C in this time leaves the REPL with no watchdog at all
    try:
        try:
            run()
        except Exception as error:  # noqa: BLE001
            gc.collect()
            text = uio.StringIO()
            sys.print_exception(error, text)
            versions().record(text.getvalue(), unsteady[0])  # failing this, the watchdog resets the board
            time.sleep_ms(3000)
            machine.reset()
    except KeyboardInterrupt:
        # A watchdog cannot be stopped. This one also brings back a node that line noise interrupted.
        machine.WDT(timeout=600000)
        print("swarmtrack stopped; the board restarts in 10 minutes")


if __name__ == "__main__":
    main()
