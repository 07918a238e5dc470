"""Who may read the gateway's folder, which says where people have been.

Modes are set once, when the gateway takes a folder over. From then on they are the owner's to change, and a
new file gets the mode of the database.
"""

import stat
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

PRIVATE_FOLDER = 0o700
PRIVATE_FILE = 0o600
LOCK_NAME = "gateway.lock"
_GROUP_ACCESS = stat.S_IRGRP | stat.S_IWGRP
# What mkdir leaves under the usual umasks. Any other mode was chosen.
_DEFAULT_FOLDER_MODES = (0o755, 0o775, 0o777)
_OWN_NAMES = (
    LOCK_NAME,
    "gateway.sqlite",
    "gateway.sqlite-*",
    "settings.request*",
    "recordings",
    *(f"{table}{ending}" for table in ("track", "smoothed", "rooms") for ending in (".csv", ".[0-9].csv")),
)


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def set_mode(path: Path, mode: int) -> None:
    if mode_of(path) != mode:  # FAT gives all files one mode, and refuses chmod
        path.chmod(mode)


def folder_mode(file_mode: int) -> int:
    """Whoever may read such files may enter their folder."""
    return file_mode | (file_mode & 0o444) >> 2


def make_folder(path: Path, file_mode: int) -> None:
    if not path.exists():
        path.mkdir(PRIVATE_FOLDER)
        set_mode(path, folder_mode(file_mode))


def make_file(path: Path, mode: int) -> None:
    """An empty file, never open to anyone else, with this mode whatever the umask."""
    path.touch(PRIVATE_FILE, exist_ok=False)
    set_mode(path, mode)


def take_over(database: Path) -> list[str]:
    """Make private a folder that is new, or that has default modes. Returns lines for the log.

    A folder that holds other things keeps its mode, as does one whose mode was chosen.
    """
    folder, is_used = database.parent, database.exists()
    names = _OWN_NAMES if is_used else (LOCK_NAME,)
    own = [path for path in folder.iterdir() if any(fnmatch(path.name, name) for name in names)]
    is_all_own = len(own) == len([*folder.iterdir()])
    is_chosen = mode_of(folder) & ~stat.S_ISGID not in _DEFAULT_FOLDER_MODES
    is_shared = is_chosen and (is_all_own or is_used) and not mode_of(folder) & stat.S_IWOTH
    file_mode = PRIVATE_FILE | (mode_of(folder) & _GROUP_ACCESS if is_shared else 0)
    changes = {path: file_mode for path in _with_recordings(own) if mode_of(path) & stat.S_IROTH}
    if is_all_own and not is_chosen:
        changes[folder] = PRIVATE_FILE
    if not is_used:
        database.touch(PRIVATE_FILE)
        changes[database] = file_mode
    try:
        for path, mode in changes.items():
            path.chmod(folder_mode(mode) if path.is_dir() else mode)
    except PermissionError as error:
        return [f"{error.filename} cannot be made private: {error.strerror}"]
    if folder in changes:
        return [f"{folder} could be read by every user, and is now private"]
    return [f"the gateway's files in {folder} are now closed to other users"] if is_used and changes else []


def _with_recordings(own: list[Path]) -> Iterator[Path]:
    for path in own:
        if path.is_file():
            yield path
        elif walks := [readings.parent for readings in path.glob("[0-9]*/readings.csv")]:
            # The name is a common one, so the folder may be the user's.
            yield from [path] if len(walks) == len([*path.iterdir()]) else []
            for walk in walks:
                yield from (walk, *(file for file in walk.iterdir() if not file.is_symlink()))
