"""swarmtrack's main.py: runs the node under a watchdog, and restarts it after a crash. Ctrl-C stops it.

No update by radio replaces this file. The cable's version is in the root, and an update's in one of two
folders. An empty file there says that it is to be tried, and another that it was kept: making or removing one
is a single write, which neither littlefs nor FAT leaves half done.
"""

import gc
import os
import sys
import time

import machine
import uio

STEADY_MS = 60000  # a version that crashes sooner, so many times in a row, gives way to the one before
MAX_CRASHES = 5


def size(path: str) -> int:
    """-1 where there is no such file."""
    try:
        return os.stat(path)[6]
    except OSError:
        return -1


def choose() -> "tuple[str, int, int]":
    """The folder to run, its version, and how long its trial may take: 0 if it was kept."""
    chosen = ("", 0, 0)
    for folder in ("v-a/", "v-b/"):
        is_trial = size(folder + "trial") >= 0
        if is_trial:
            os.remove(folder + "trial")  # so whatever ends the trial, the next boot is the old version's
        elif size(folder + "kept") < 0 or size(folder + "crashes") >= MAX_CRASHES:
            continue
        try:
            with open(folder + "version") as file:
                version, trial_ms = map(int, file.read().split())
        except (OSError, ValueError):
            continue
        if is_trial:
            return folder, version, trial_ms
        if version > chosen[1]:
            chosen = (folder, version, 0)
    return chosen


def record(text: str) -> None:
    """Keep the last crash. One that repeats is not written again, which spares the flash."""
    print(text)
    try:
        with open("crash.txt") as file:
            if file.read() == text:
                return
    except OSError:
        pass
    with open("crash.txt", "w") as file:
        file.write(text)


def count_crash(folder: str) -> None:
    if folder:
        with open(folder + "crashes", "a") as file:
            file.write(".")


def run() -> None:
    watchdog = machine.WDT(timeout=20000)
    started_ms = time.ticks_ms()
    folder, version, trial_ms = choose()
    # Pycom's own reset() goes by way of the watchdog, so there the cause tells nothing.
    if "Py" not in sys.platform and machine.reset_cause() == machine.WDT_RESET:
        record("restarted by the watchdog\n")
        count_crash(folder)
    if folder:
        sys.path.insert(0, folder[:-1])
    is_steady = not folder
    board = None
    try:
        from swarmtrack_firmware.ports.assembly import assemble

        board = assemble(folder, version, trial_ms > 0)
        board.start()
        while True:
            watchdog.feed()
            board.step()
            if not is_steady and time.ticks_diff(time.ticks_ms(), started_ms) > (trial_ms or STEADY_MS):
                if size(folder + "kept") < 0:
                    raise OSError("version %d was not kept in time" % version)
                is_steady = True
                if size(folder + "crashes") >= 0:
                    os.remove(folder + "crashes")
    except Exception:
        if not is_steady:
            count_crash(folder)
        raise
    finally:
        if board:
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
            record(text.getvalue())  # if even this fails, the watchdog resets the board
            time.sleep_ms(3000)
            machine.reset()
    except KeyboardInterrupt:
        # A watchdog cannot be stopped. This one also brings back a node that line noise interrupted.
        machine.WDT(timeout=600000)
        print("swarmtrack stopped; the board restarts in 10 minutes")


if __name__ == "__main__":
    main()
