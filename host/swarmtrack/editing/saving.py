"""Puts a site's new files in place: all of them, or none."""

import os
from contextlib import ExitStack

from ..boards.site_edit import staged_beside
from ..errors import InputError
from ..planning.starter import create_ignored_key
from ..provision.node_settings import node_settings
from .files import Contents, SiteFiles


class ChangedMeanwhileError(InputError):
    def __init__(self) -> None:
        super().__init__("the site's files have changed since this page read them")


def save(files: SiteFiles, changed: Contents) -> None:
    """Refuses files that no board could be built from, and a site that is no longer as `files` has it."""
    if files.why_read_only:
        raise InputError(files.why_read_only)
    with files.tried(changed) as (site, layout):
        node_settings(site, layout)
    old = {} if files.is_new else files.contents
    new = files.contents | changed if files.is_new else changed
    try:
        files.path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as staging:
            # The site file goes last, so that it never names a file that is not there.
            order = sorted(new, key=lambda path: (path == files.path, path in old))
            staged = {path: staging.enter_context(staged_beside(path.resolve(), new[path])) for path in order}
            kept = {
                path: staging.enter_context(staged_beside(path.resolve(), old[path]))
                for path in new.keys() & old
            }
            if any(map(os.path.lexists, new.keys() - old.keys())) or any(
                path.read_bytes() != data for path, data in old.items()
            ):
                raise ChangedMeanwhileError
            if files.is_new and not os.path.lexists(files.site.hardware.key_file):
                create_ignored_key(files.path.parent)
            with ExitStack() as undoing:
                for path in order:
                    staged[path].replace(path.resolve())
                    if path in kept:
                        undoing.callback(kept[path].replace, path.resolve())
                    else:
                        undoing.callback(path.unlink)
                undoing.pop_all()
    except OSError as error:
        raise InputError(f"{files.path.parent}: {error.strerror}") from None
