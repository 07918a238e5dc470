"""A site with the files that it is read from, so that a gateway still has it after they are edited."""

import tempfile
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from ..plugins import is_plugin
from ..site import Layout, Site, dump_site, load_layout, load_site
from ..site.layout import saved_keys, write_nodes
from ..wire.format import WireFormat


class SavedSite(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    fingerprint: int
    files: dict[str, bytes]  # by name; one is site.toml

    @classmethod
    def of(cls, site: Site, layout: Layout) -> Self:
        files: dict[str, bytes] = {}
        changes: dict[str, Any] = {}
        if site.nodes.file:
            with tempfile.TemporaryDirectory() as folder:
                write_nodes(site, layout, Path(folder, "nodes.csv"))
                files["nodes.csv"] = Path(folder, "nodes.csv").read_bytes()
            changes |= saved_keys(site, layout)
        if is_plugin(site.scheme):
            changes["scheme"] = name = Path(site.scheme).name
            files[name] = Path(site.scheme).read_bytes()
        files["site.toml"] = dump_site(site, changes).encode()
        return cls(fingerprint=WireFormat.of(site, layout).fingerprint, files=files)

    def load(self, folder: Path) -> tuple[Site, Layout]:
        """The folder must last as long as the site is used."""
        for name, data in self.files.items():
            (folder / Path(name).name).write_bytes(data)
        site = load_site(folder / "site.toml")
        return site, load_layout(site)
