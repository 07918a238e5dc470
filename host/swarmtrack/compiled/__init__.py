"""The firmware and the emulator's boards compiled by mypyc. A run's bytes are the same with and without."""

import os
import sys
from importlib import import_module
from typing import Protocol, TypeVar

from .sources import PACKAGE, build_folder

SWITCH = "SWARMTRACK_COMPILED"  # 0 keeps runs to the sources
_APPROVED = "approved"

Class = TypeVar("Class")


class Pick(Protocol):
    """Gives a run each of its classes."""

    def __call__(self, source_class: Class) -> Class: ...


def approve() -> None:
    (build_folder() / _APPROVED).touch()


def is_ready() -> bool:
    return (build_folder() / _APPROVED).exists()


def is_wanted() -> bool:
    return os.environ.get(SWITCH) != "0"


def as_written(source_class: Class) -> Class:
    return source_class


def twin(source_class: Class) -> Class:
    """The compiled class of the same name. It takes only other twins where it takes those classes at all."""
    if (folder := str(build_folder())) not in sys.path:
        sys.path.append(folder)
    assert isinstance(source_class, type)
    compiled: Class = getattr(import_module(f"{PACKAGE}.{source_class.__module__}"), source_class.__name__)
    return compiled
