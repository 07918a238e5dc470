"""swarmtrack's choice of the version to run. `main.py` loads this only for moments, to spare the heap.

No update by radio replaces either file. The cable's version is in the root, and an update's in one of two
folders. An empty file there says that it is to be tried, and another that it was kept: making or removing one
is a single write, which neither littlefs nor FAT leaves half done.
"""

import os

MAX_CRASHES = 5  # in a row, soon after booting; then a version gives way to the one before


def size(path: str) -> int:
    """-1 where there is no such file."""
    try:
        return os.stat(path)[6]
    except OSError:
        return -1


def choose(has_slept: bool) -> "tuple[str, int, int]":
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
    if has_slept and chosen[0]:  # a tag is never awake for long, but it ran until it chose to sleep
        settle(chosen[0])
    return chosen


def settle(folder: str) -> None:
    """A version has run for as long as its trial, or long enough to count as steady."""
    if size(folder + "kept") < 0:
        raise OSError("the version on trial was not kept in time")
    if size(folder + "crashes") >= 0:
        os.remove(folder + "crashes")


def record(text: str, unsteady_folder: str) -> None:
    """Keep the last crash. One that repeats is not written again, which spares the flash."""
    print(text)
    if unsteady_folder:
        with open(unsteady_folder + "crashes", "a") as file:
            file.write(".")
    if size("crash.txt") >= 0:
        with open("crash.txt") as file:
            if file.read() == text:
                return
    with open("crash.txt", "w") as file:
        file.write(text)
