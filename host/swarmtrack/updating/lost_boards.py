"""Shuts lost boards out, and changes the network's key. The next update takes that to the boards.

The key file is written first and only ever grows, so an interruption loses no key, and lets no board back in.
"""

import json
import secrets
from collections.abc import Sequence

from swarmtrack_protocol.kinds import SINK

from ..errors import InputError
from ..provision.keys import KEY_BYTES, read_site_keys, save_site_keys
from ..provision.site_keys import SiteKeys
from ..site import Layout, Site
from .ledger import Ledger, digest


def find_lost(site: Site, layout: Layout, ledger: Ledger, names: Sequence[str]) -> dict[int, bool]:
    """By id, whether each is a tag. One that has been taken out of the site file is still in the ledger."""
    roles = {
        board: json.loads(known.holdings[0].settings)["role"].endswith("Tag")
        for board, known in ledger.boards.items()
        if known.holdings
    }
    is_tag = ledger.shut_out | roles | dict.fromkeys(layout.ids.tolist(), False)
    is_tag |= {tag.id: True for tag in site.tag_boards}
    lost: dict[int, bool] = {}
    for name in names:
        text = name.strip().casefold()
        boards = {board for board in is_tag if text == str(board)}
        boards |= {tag.id for tag in site.tag_boards if tag.name and text == tag.name.casefold()}
        if (index := layout.find(name)) is not None:
            boards.add(int(layout.ids[index]))
        if not boards:
            raise InputError(f"--lost {name}: the site has no such node or tag board; the sink is 0")
        if len(boards) > 1:
            raise InputError(
                f"--lost {name} may mean board {min(boards)} or {max(boards)}: name it otherwise"
            )
        lost |= {board: is_tag[board] for board in boards}
    return lost


def without_boards(keys: SiteKeys, ledger: Ledger, lost: dict[int, bool]) -> SiteKeys:
    """Also takes them out of the ledger. A board that is shut out already changes nothing."""
    for board, is_tag in lost.items():
        if board not in ledger.shut_out:
            keys = keys.with_lost(board, is_tag)
            ledger.shut_out[board] = is_tag
            ledger.boards.pop(board, None)
    return keys


def shut_out(site: Site, layout: Layout, names: Sequence[str]) -> None:
    with Ledger.editing(site.hardware.key_file) as ledger:
        keys = _checked_keys(site, ledger)
        _save(site, ledger, without_boards(keys, ledger, find_lost(site, layout, ledger, names)))
    check_sink(ledger)


def check_sink(ledger: Ledger) -> None:
    if SINK in ledger.shut_out:
        raise InputError(
            "the sink is noted as lost, and an update goes through a sink: flash another board as node 0, "
            "and then run `update` without --lost, which changes the key"
        )


def keys_to_send(site: Site, ledger: Ledger, change_key: bool) -> tuple[SiteKeys, list[str]]:
    """With a new network key if that is asked for, or a lost node holds the present one; and remarks."""
    check_sink(ledger)
    keys = _checked_keys(site, ledger)
    if not (change_key or keys.is_exposed):
        return keys, []
    keys = keys.with_key(secrets.token_bytes(KEY_BYTES))
    _save(site, ledger, keys)
    return keys, [f"{site.hardware.key_file} has a new key, after the old. Renew your copy of it."]


def _checked_keys(site: Site, ledger: Ledger) -> SiteKeys:
    keys = read_site_keys(site.hardware.key_file)
    if len(keys.history) < ledger.key_lines.get(digest(keys.owner.courier_key), 0):
        raise InputError(
            f"{site.hardware.key_file} is a copy from before a board was shut out or the key was changed, "
            f"and would undo that. Restore the later one; or else delete "
            f"{Ledger.path_for(site.hardware.key_file)}, and give --change-key and --lost again"
        )
    return keys


def _save(site: Site, ledger: Ledger, keys: SiteKeys) -> None:
    save_site_keys(site.hardware.key_file, keys)
    ledger.key_lines[digest(keys.owner.courier_key)] = len(keys.history)
