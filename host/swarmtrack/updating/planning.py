"""From a site and what its boards hold, to an update: its parcel, its timing and how long it should take."""

import json
import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.update.packets import CHUNK_BYTES, PAGE_CHUNKS

from ..errors import InputError
from ..gateway.rollout import Delivery
from ..provision.node_settings import setup_s
from ..provision.owner import MAX_UPDATES, Owner
from ..provision.update_pace import update_pace
from ..site import Layout, Site
from .ledger import Files, Ledger, digest
from .packing import Change, find_change, find_strays, pack_parcel

HOP_SHARE = 0.7  # of the radio's range, that an advert advances by
COUNTDOWN_ADVERTS_A_HOP = 2
LEAST_COUNTDOWN_S = 5
TRIAL_REPORTS = 3  # a trial outlasts the spread of so many standings
PATIENT_REPORTS = 6  # a board that is fetching reports once in five
MAX_WAIT_S = 4 * 86_400  # boards compare times that are under 2**29 ms apart
# For the estimate.
CHUNK_ON_LINE_S = 0.05
BUILD_S = 8
BOOT_S = 3
REJOIN_PERIODS = 8
LONGEST_BEAT_S = 60  # by which boards count in place of a longer period
REJOIN_MEETINGS = 3
CONTENDERS = 3  # hops, of which only one can send at a time


@dataclass(frozen=True)
class Plan:
    delivery: Delivery
    changes: dict[int, Change]
    expected_s: float

    def describe(self) -> str:
        counts: Counter[str] = Counter()
        for change in self.changes.values():
            modules = len(change.modules)
            parts = ["settings"] * bool(change.lines) + ["key"] * change.has_new_key
            parts += [f"{modules} module{'s' * (modules != 1)}"] * bool(modules)
            counts["everything" if change.is_whole else " and ".join(parts) or "settings"] += 1
        listing = "; ".join(f"{what} on {count} board{'s' * (count != 1)}" for what, count in counts.items())
        return (
            f"Update {self.delivery.number}: {listing}. {len(self.delivery.parcel):,} bytes, "
            f"which should take about {duration_text(self.expected_s)}."
        )


def duration_text(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def board_names(site: Site, layout: Layout) -> dict[int, str]:
    nodes = {
        node: f"node {name or node}" for node, name in zip(layout.ids.tolist(), layout.names, strict=True)
    }
    return nodes | {SINK: "the sink"} | {tag.id: f"tag {tag.id}" for tag in site.tag_boards}


def plan_update(
    site: Site, layout: Layout, wanted: dict[int, Files], ledger: Ledger, owner: Owner, whole: bool = False
) -> Plan | None:
    """Enters it in the ledger. None if every board is known to hold what is wanted."""
    found = {board: find_change(ledger, board, files, whole) for board, files in wanted.items()}
    changes = _with_strays({board: change for board, change in found.items() if change}, ledger)
    if not changes:
        return None
    if ledger.number >= MAX_UPDATES:
        raise InputError(f"a key lasts for {MAX_UPDATES:,} updates: make a new one, and flash every board")
    number = ledger.number + 1
    pace = update_pace(site, layout)
    # Until they switch, the boards go at the pace of what they hold.
    held = [json.loads(holding.settings)["settings"] for holding in ledger.boards[min(changes)].holdings]
    old = type(pace)(*held[0]["update_pace"]) if held else pace
    period_s = max([site.period_s, *(settings["period_ms"] / 1000 for settings in held)])
    hops = 1 + math.ceil(np.hypot(*(layout.xy_m - layout.xy_m[0]).T).max() / (HOP_SHARE * site.radio.range_m))
    # A sleeping neighbour learns of a step from a beacon, which waits for a meeting.
    waking_s = max((each.get("meeting_periods", 0) * each["period_ms"] / 1000 for each in held), default=0)
    hop_s = COUNTDOWN_ADVERTS_A_HOP * old.advert_ms / 1000 + waking_s
    countdown_s = min(MAX_WAIT_S, LEAST_COUNTDOWN_S + hops * hop_s)
    trial_s = min(MAX_WAIT_S, setup_s(site, layout) + TRIAL_REPORTS * pace.report_ms / 1000 + countdown_s)
    parcel = pack_parcel(changes, number, round(1000 * trial_s), owner)

    chunks = math.ceil(len(parcel) / CHUNK_BYTES)
    page_s = (PAGE_CHUNKS * old.gap_ms + 2 * old.answer_ms + old.advert_ms) / 1000
    pages = chunks / PAGE_CHUNKS
    sending_s = (
        max(chunks * CHUNK_ON_LINE_S, page_s * (min(hops, CONTENDERS) * pages + hops)) + hops * waking_s
    )
    reports_s = (old.report_ms + 1.5 * pace.report_ms) / 1000
    rejoining_s = BOOT_S + max(REJOIN_PERIODS * min(period_s, LONGEST_BEAT_S), REJOIN_MEETINGS * waking_s)
    names = board_names(site, layout)
    delivery = Delivery(
        number=number,
        parcel=parcel,
        links=owner.links(number),
        courier_key=owner.courier_key,
        boards={board: names[board] for board in changes},
        tags={tag.id for tag in site.tag_boards} & changes.keys(),
        sent_whole={board for board, change in changes.items() if change.is_whole},
        patience_s=max(old.quiet_ms, PATIENT_REPORTS * old.report_ms) / 1000,
        countdown_s=countdown_s,
        trial_s=trial_s,
    )
    ledger.number = number
    for board, change in changes.items():
        ledger.note_sent(board, change.files, number)
    return Plan(delivery, changes, sending_s + BUILD_S + reports_s + countdown_s + rejoining_s)


def _with_strays(changes: dict[int, Change], ledger: Ledger) -> dict[int, Change]:
    held: dict[str, dict[object, dict[str, object]]] = {}  # by kind of board, one config for each place
    for board in changes:
        known = ledger.boards[board]
        for config in (json.loads(holding.settings) for holding in known.holdings):
            place = (json.dumps(config["radio_settings"]), config["settings"]["site"])
            held.setdefault(known.kind, {})[place] = config
    has_key_changed = any(
        holding.key != digest(change.files["site.key"])
        for board, change in changes.items()
        for holding in ledger.boards[board].holdings
    )
    return {
        board: replace(
            change,
            strays=find_strays(
                held.get(ledger.boards[board].kind, {}).values(),
                json.loads(change.files["node.json"]),
                has_key_changed,
            ),
        )
        for board, change in changes.items()
    }
