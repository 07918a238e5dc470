"""An emulation whose boards boot from their flash, as `main.py` has real ones do.

A board's code is the emulator's own, whatever its flash holds; its settings, key and channel are from flash.
"""

import json
from functools import partial
from typing import Any

from swarmtrack_emulator.board import Firmware, VirtualBoard
from swarmtrack_emulator.flash import Version

from ..provision.keys import KEY_BYTES
from ..run.emulation import Emulation, MakeNode, plain_node
from ..site import Site
from .ledger import Files
from .packing import channel_of
from .planning import BOOT_S


class FlashedEmulation(Emulation):
    def __init__(self, site: Site, seed: int | None = None, *, make_node: MakeNode = plain_node) -> None:
        """Every board must be flashed before the run begins."""
        super().__init__(
            site, seed, make_node=lambda board, _, role: make_node(board, self._settings_of(board), role)
        )
        self.boards = {board.id: board for board in self.network.boards}
        self.versions = dict.fromkeys(self.boards, Version())  # that each last booted
        self._channels: dict[int, object] = {}
        self._loses = self.network.medium.loses
        self.network.medium.loses = self._is_lost

    def flash(self, board: VirtualBoard, files: Files) -> None:
        board.flash.files = dict(files)
        board.flash.take_time = self._take_time
        board.flash.restart = partial(self._restart_soon, board)

    def kept_version(self, board: VirtualBoard) -> int:
        """The one that it runs, if that came by radio and has passed its trial; else 0."""
        version = self.versions[board.id]
        return version.number if board.flash.size(version.folder + "kept") >= 0 else 0

    def _settings_of(self, board: VirtualBoard) -> dict[str, Any]:
        version = self.versions[board.id] = board.flash.choose()
        config = json.loads(board.flash.files[version.folder + "node.json"])
        key = board.flash.files[version.folder + "site.key"][:KEY_BYTES]
        if key != board.cipher.key:
            board.use_cipher(self.network.cipher.under(key))
        board.flash.visited = None
        self._channels[board.id] = channel_of(config["radio_settings"])
        if version.trial_ms:
            self.network.loop.call_at(self.now_s + version.trial_ms / 1000, self._end_trial, (board, version))
        state = {"folder": version.folder, "version": version.number, "is_on_trial": version.trial_ms > 0}
        settings: dict[str, Any] = config["settings"] | state
        return settings

    def _take_time(self, seconds: float) -> None:
        if timing := self.network.plan.timing:
            timing.meter.spent += seconds

    def _end_trial(self, trial: tuple[VirtualBoard, Version]) -> None:
        board, version = trial
        if self.versions[board.id] is version and not self.kept_version(board):
            self._restart((board, board.node))

    def _restart_soon(self, board: VirtualBoard) -> None:
        self.network.loop.call_at(self.now_s, self._restart, (board, board.node))

    def _restart(self, life: tuple[VirtualBoard, Firmware | None]) -> None:
        board, node = life
        if node is not None and board.node is node:
            self.network.cut_power(board)
            self.network.loop.call_at(self.now_s + BOOT_S, self.network.restore_power, board)

    def _is_lost(self, sender: VirtualBoard, receiver: VirtualBoard) -> bool:
        sent, heard = (
            channel_of(board.flash.visited) if board.flash.visited else self._channels.get(board.id)
            for board in (sender, receiver)
        )
        return sent != heard or bool(self._loses and self._loses(sender, receiver))
