"""The editor of one site: what its page may ask and do. The page holds the draft, and the files the rest."""

import shlex
from pathlib import Path
from typing import Any

from ..site import Layout, Site
from .beside import Beside
from .changes import drafted_contents, drafted_site_file, new_plans, what_is_lacking
from .draft import Draft
from .files import Contents, SiteFiles
from .findings import NO_FINDINGS, findings
from .pictures import Pictures
from .saving import ChangedMeanwhileError, save
from .site_text import tag_key
from .walk import Walk

Json = dict[str, Any]


class Editor:
    def __init__(self, source: str | Path) -> None:
        """A site file, or a folder for `site.toml`. Neither need exist."""
        path = Path(source)
        is_folder = path.is_dir() or not (path.exists() or path.suffix)
        self._named = path / "site.toml" if is_folder else path
        self.path = self._named.absolute()
        self.pictures = Pictures()
        self.adopted: tuple[Site, Layout] | None = None  # for the gateway to start again with
        self.beside: Beside | None = None
        self._read()

    def state(self) -> Json:
        files = self._read()
        site, beside = files.site, self.beside
        drivers = [sensor.driver for sensor in site.sensor_table if sensor.driver]
        return {
            "path": str(self.path),
            "argument": shlex.quote(str(self._named)),
            "revision": files.revision,
            "draft": files.draft.model_dump(),
            "is_new": files.is_new,
            "why_read_only": files.why_read_only,
            "why_nodes_are_fixed": files.why_nodes_are_fixed,
            "has_positions": site.has_positions,
            "height_m": site.motion.height_m,
            "sensors": [
                sensor.model_dump(include={"kind", "reach_m", "field_of_view_deg"})
                | {"name": name, "faces": sensor.has_bearing or not sensor.sees_all_round}
                for name, sensor in zip(["", *site.sensors], site.sensor_table, strict=True)
            ],
            "tags_by": tag_key(site),
            "needs_addresses": any(driver.part.needs_addresses for driver in drivers),
            "example_addresses": [driver.part.example_address for driver in drivers],
            "beside": beside and ("emulation" if beside.steer else "gateway"),
            "is_running": bool(beside and files.layout and beside.has_boards_for(site, files.layout)),
        }

    def check(self, revision: str, draft: Draft) -> Json:
        files = self._read(revision)
        if what_is_lacking(files, draft):
            files.parsed(drafted_site_file(files, draft))  # rooms that overlap are refused at once
            return NO_FINDINGS
        with files.tried(drafted_contents(files, draft)) as (site, layout):
            return findings(site, layout)

    def save(self, revision: str, draft: Draft) -> Json:
        files = self._read(revision)
        return self._save(files, new_plans(files, draft, self.pictures) | drafted_contents(files, draft))

    def keep_calibration(self, walk: Walk) -> Json:
        files = self._read()
        state = self._save(files, walk.contents(files))
        walk.forget()
        return state

    def saved_site(self, revision: str) -> Site:
        return self._read(revision).site

    def _save(self, files: SiteFiles, changed: Contents) -> Json:
        """A gateway takes up at once what needs nothing of its boards."""
        save(files, changed)
        state, saved = self.state(), self._read()
        if self.beside and not self.beside.steer and state["is_running"] and saved.layout:
            self.adopted = saved.site, saved.layout
            self.beside.restart()
        return state

    def _read(self, revision: str | None = None) -> SiteFiles:
        files = SiteFiles.read(self.path)
        if revision not in (None, files.revision):
            raise ChangedMeanwhileError
        folder = self.path.parent
        self.pictures.named |= {plan.file: folder / plan.file for plan in files.draft.plans}
        return files
