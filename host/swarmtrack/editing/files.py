"""A site's files as they were read, and as a draft or a calibration would have them."""

import codecs
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import InputError
from ..inputs.gpx import is_gpx
from ..inputs.table import Heading, Table
from ..inputs.text import read_lines
from ..limits import MAX_SITE_FILE_BYTES, MAX_SITE_FILE_LINES
from ..planning.starter import starter_files
from ..site import Layout, Site, load_layout, load_site
from ..site.layout import read_node_table
from ..site.loader import SCENARIOS, parse_site
from ..site.survey import load_survey
from .draft import Difference, Draft, draft_of, tags_of
from .node_text import edited_node_list
from .toml_text import TomlText

Contents = dict[Path, bytes]


@dataclass(frozen=True)
class SiteFiles:
    path: Path  # of the site file
    contents: Contents  # of it, the node list and the survey
    site: Site
    layout: Layout | None  # None for a new site, whose contents are not written yet
    node_table: Table | None
    draft: Draft = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        """A new home, with no rooms and nodes, where there is no such file."""
        if not os.path.lexists(path):
            return cls._new(path)
        site = load_site(path)
        layout = load_layout(site)
        load_survey(site, layout)
        contents = {each: each.read_bytes() for each in (path, site.nodes.file, site.tracking.survey) if each}
        table = read_node_table(site, site.nodes.file) if site.nodes.file else None
        return cls(path, contents, site, layout, table, draft_of(site, layout, table, path.parent))

    @classmethod
    def _new(cls, path: Path) -> Self:
        text, nodes = starter_files("beacon", home=True)
        header = nodes.partition("\n")[0]
        node_file = free_name(path.with_name("nodes.csv"))
        text = text[: text.rindex("\n\n", 0, text.index("[[rooms]]")) + 1].replace(
            "nodes.csv", node_file.name
        )
        site = parse_site(path, text.splitlines(keepends=True))
        heading = Heading(1, ",", {column: place for place, column in enumerate(header.split(","))})
        table = Table(node_file, np.empty(0, np.int64), {}, heading)
        contents = {path: text.encode(), node_file: f"{header}\n".encode()}
        return cls(path, contents, site, None, table, Draft(tags=tags_of(site)))

    @property
    def is_new(self) -> bool:
        return self.layout is None

    @property
    def revision(self) -> str:
        digests = b"".join(hashlib.sha256(data).digest() for data in self.contents.values())
        return "new" if self.is_new else hashlib.sha256(digests).hexdigest()

    @property
    def why_read_only(self) -> str:
        if self.path.resolve().parent == SCENARIOS.resolve():
            return "this site is built in; `swarmtrack init --home DIR` gives a home of your own"
        for path in () if self.is_new else self.contents:
            if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
                return f"{path.name} is read-only"
        return ""

    @property
    def why_nodes_are_fixed(self) -> str:
        """Places in degrees would lose by the way to metres and back."""
        site, table = self.site, self.node_table
        if table is None:
            return "the nodes are drawn at random (nodes.count); give a node list to place them"
        is_in_metres = self.is_new or bool((table.texts("x") != "").any())
        if site.has_positions and (
            is_gpx(table.path) or site.map.crs or site.nodes.sink_deg or not is_in_metres
        ):
            return f"the nodes have places on Earth; change those in {table.path.name}"
        return ""

    def toml(self) -> TomlText:
        return TomlText(self._text(self.path))

    def with_toml(self, text: TomlText) -> Contents:
        return self._encoded(self.path, str(text))

    def with_nodes(self, difference: Difference, *, keeps_places: bool = False) -> Contents:
        if not difference:
            return {}
        table = self.node_table
        if table is None or table.heading is None or (self.why_nodes_are_fixed and not keeps_places):
            raise InputError(self.why_nodes_are_fixed)
        return self._encoded(table.path, edited_node_list(self._text(table.path), table, difference))

    def parsed(self, changed: Mapping[Path, bytes]) -> Site:
        """The site file alone, with these changes. A mistake's line would be one that nobody can see."""
        text = changed.get(self.path, self.contents[self.path]).decode("utf-8-sig")
        try:
            return parse_site(self.path, text.splitlines(keepends=True))
        except InputError as error:
            raise InputError(
                re.sub(rf"^{re.escape(str(self.path))}(, line \d+)?: ", "", str(error))
            ) from None

    @contextmanager
    def tried(self, changed: Mapping[Path, bytes]) -> Iterator[tuple[Site, Layout]]:
        """The site that the files would give with these changes. Nothing in its folder is touched."""
        with tempfile.TemporaryDirectory(prefix="swarmtrack-") as folder:
            copies = {}
            for number, (path, data) in enumerate({**self.contents, **changed}.items()):
                copies[path] = Path(folder, str(number), path.name)
                copies[path].parent.mkdir()
                copies[path].write_bytes(data)
            try:
                lines = list(read_lines(copies[self.path], MAX_SITE_FILE_BYTES, MAX_SITE_FILE_LINES))
                site = self.parsed(changed)
                named = {"nodes.file": site.nodes.file, "tracking.survey": site.tracking.survey}
                site = parse_site(
                    self.path, lines, {key: copies[path] for key, path in named.items() if path}
                )
                layout = load_layout(site)
                load_survey(site, layout)
                yield site, layout
            except InputError as error:
                message = str(error)
                for path, copy in copies.items():
                    message = message.replace(str(copy), path.name).replace(str(path), path.name)
                raise InputError(message) from None

    def _text(self, path: Path) -> str:
        return self.contents[path].decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")

    def _encoded(self, path: Path, text: str) -> Contents:
        """With the file's own line ends and byte-order mark; nothing if it is as it was."""
        if text.rstrip("\n") == self._text(path).rstrip("\n"):
            return {}
        old = self.contents[path]
        data = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
        return {path: codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + data}


def free_name(path: Path) -> Path:
    """This one, or else with the first number that no file has."""
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
