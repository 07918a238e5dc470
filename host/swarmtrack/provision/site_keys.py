"""A site's keys as they now stand, after the boards that were lost and the changes of key."""

from dataclasses import dataclass, field, replace
from typing import Self

from .owner import Owner


@dataclass(frozen=True)
class SiteKeys:
    key: bytes = field(repr=False)  # the network's
    owner: Owner
    is_exposed: bool = False  # a lost node holds the network's key
    history: tuple[str, ...] = field(default=(), repr=False)  # the key file's lines that led here

    def with_lost(self, board: int, is_tag: bool) -> Self:
        """From here on, a board with this id gets other keys of its own."""
        return replace(
            self,
            owner=replace(self.owner, losses=(*self.owner.losses, board)),
            is_exposed=self.is_exposed or not is_tag,
            history=(*self.history, f"lost {'tag' if is_tag else 'node'} {board}"),
        )

    def with_key(self, key: bytes) -> Self:
        return replace(self, key=key, is_exposed=False, history=(*self.history, f"key {key.hex()}"))
