"""swarmtrack's main.py: runs the node under a watchdog, and restarts it after a crash. Ctrl-C stops it."""

import gc
import sys
import time

import machine
import uio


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


def run() -> None:
    watchdog = machine.WDT(timeout=20000)
    from swarmtrack_firmware.ports.assembly import assemble

    board = assemble()
    # Pycom's own reset() goes by way of the watchdog, so there the cause tells nothing.
    if "Py" not in sys.platform and machine.reset_cause() == machine.WDT_RESET:
        record("restarted by the watchdog\n")
    try:
        board.start()
        while True:
            watchdog.feed()
            board.step()
    finally:
        board.close()


def main() -> None:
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
