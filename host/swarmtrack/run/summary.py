"""The figures of summary.json. docs/emulator.md defines each."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmtrack_protocol import kinds

from .. import __version__
from .air import AirTotals
from .bound import run_bound_m
from .room_scoring import score_rooms
from .rows import TARGET_COLUMN, as_truth
from .scoring import Score
from .speeds import speed_warning
from .targets import periods_within

if TYPE_CHECKING:
    from .emulation import Emulation

HOUR_S = 3600
DAY_S = 86_400


def summarise(emulation: "Emulation", score: Score | None, smoothed: Score | None) -> dict[str, Any]:
    site, world = emulation.site, emulation.world
    setup, tracking = emulation.air.totals()
    summary: dict[str, Any] = {
        "version": __version__,
        "scheme": emulation.spec.name,
        "seed": emulation.seed,
        "nodes": len(emulation.layout.ids) - 1,
        "period_s": site.period_s,
        "setup_s": -emulation.start_s,
        "duration_s": world.duration_s,
        "readings": len(world.reading_rows),
        "tracks": len(emulation.track.rows.distinct(TARGET_COLUMN)),
    }
    if world.start:
        summary["start"] = world.start.isoformat()
    if world.tag_names:
        summary["tag_labels"] = {str(tag): name for tag, name in world.tag_names.items() if tag in world.tags}
    if score is not None:
        summary |= score.figures()
        summary |= {
            "gospa_m": score.gospa_m,
            "id_switches": score.id_switches,
            "false_tracks": score.false_tracks,
        }
        if len(score.coverages) > 1:
            summary["targets"] = {
                world.tag_names.get(target, str(target)): score.figures(target) for target in score.coverages
            }
    if site.rooms and (rooms := score_rooms(site, emulation.layout, world, emulation.rooms.rows)):
        summary["rooms"] = rooms
    if smoothed is not None:
        summary["smoothed_rmse_m"] = smoothed.figures()["rmse_m"]
    if world.movers and not site.rooms:  # people do not move as the bound assumes
        summary["bound_m"] = run_bound_m(world, site.period_s)
    if world.truth_rows and (too_fast := speed_warning(site, map(as_truth, world.truth_rows.chunks()))):
        summary["warning"] = too_fast
    summary["energy_j"] = {
        "setup": float(setup.energy_j.sum()),
        "tracking": float(tracking.energy_j.sum()),
        "idle_hour": _idle_hour_j(emulation, setup, tracking),
        "by_kind": emulation.air.by_name(tracking.energy_j),
    }
    summary["data_bytes"] = int(tracking.size_bytes[kinds.HEALTH + 1 :].sum())
    summary["data_bits_per_period"] = (
        8 * summary["data_bytes"] / len(periods_within(site.period_s, 0, world.duration_s))
    )
    if (distortion_ratio := _distortion_ratio(emulation)) is not None:
        summary["distortion_ratio"] = distortion_ratio
    summary["network"] = _network(emulation, tracking)
    summary["batteries"] = _batteries(emulation)
    summary["busiest_processor"] = _busiest_processor(emulation)
    return summary


def _distortion_ratio(emulation: "Emulation") -> float | None:
    """The share of values that bitmap compression replaced by the mean, where the scheme counts them."""
    schemes = [getattr(board.node, "scheme", None) for board in emulation.network.boards]
    sent = sum(getattr(scheme, "values_sent", 0) for scheme in schemes)
    return sum(getattr(scheme, "values_dropped", 0) for scheme in schemes) / sent if sent else None


def _idle_hour_j(emulation: "Emulation", setup: AirTotals, tracking: AirTotals) -> float | None:
    """Measured where the run has no reading; else its beacons' rate, and what its health reports cost."""
    span_s = emulation.now_s
    if span_s <= 0:
        return None
    if not emulation.world.reading_rows:
        return float(tracking.energy_j.sum() * HOUR_S / span_s)
    upkeep_j = tracking.energy_j[: kinds.BEACON + 1].sum() * HOUR_S / span_s
    # Before time 0 only health reports are acknowledged.
    health_j = setup.energy_j[[kinds.HEALTH, kinds.ACK]].sum()
    rounds = emulation.deliveries.made_in_setup / (len(emulation.layout.ids) - 1)
    return float(upkeep_j + health_j / rounds * HOUR_S / emulation.site.nodes.health_s) if rounds else None


def _network(emulation: "Emulation", tracking: AirTotals) -> dict[str, Any]:
    deliveries = emulation.deliveries
    return {
        "joined": emulation.joined,
        "packets": int(tracking.packets.sum()),
        "bytes": int(tracking.size_bytes.sum()),
        "bytes_by_kind": emulation.air.by_name(tracking.size_bytes),
        "reports": deliveries.made,
        "delivery_ratio": len(deliveries.latencies_s) / deliveries.made if deliveries.made else None,
        "resent_share": deliveries.resent / deliveries.hop_sends if deliveries.hop_sends else None,
        "latency_s": deliveries.latency_s(),
        "dropped_by_radios": sum(board.dropped for board in emulation.network.boards),
        "lost_to_full_buffers": sum(board.overflows for board in emulation.network.boards),
        "crashes": len(emulation.faults.crashed),
    }


def _busiest_processor(emulation: "Emulation") -> dict[str, Any] | None:
    """The board that computes for the greatest share of the time from 0 on; it may be the sink."""
    if emulation.now_s <= 0:
        return None
    computing_s, node = max(
        (board.computing_s - before.computing_s, board.id)
        for board, before in zip(emulation.network.boards, emulation.at_time_0, strict=True)
    )
    return {"node": node, "share": computing_s / emulation.now_s} if computing_s else None


def _batteries(emulation: "Emulation") -> dict[str, Any]:
    """Under the site's radio profile, at each node's mean power from time 0 on."""
    span_s = emulation.now_s
    figures: dict[str, Any] = {"profile": emulation.site.radio.profile}
    if span_s <= 0:
        return figures
    boards = emulation.network.boards[1:]
    now = np.array([board.usage() for board in boards])
    spent_j, on_s, computing_s = (now - emulation.at_time_0[1:]).T
    on_mains = {board.id for board in boards if board.battery_j == math.inf}
    lives_s = {}
    for board, used_j, total_j in zip(boards, spent_j.tolist(), now[:, 0].tolist(), strict=True):
        if board.empty_at_s is not None:
            lives_s[board.id] = max(0.0, board.empty_at_s)  # it may not have outlasted the set-up
        elif used_j and board.id not in on_mains:
            lives_s[board.id] = span_s * (1 + (board.battery_j - total_j) / used_j)
    figures |= {
        "tracking_j": float(spent_j.sum()),
        "radio_on_share": float(on_s.mean() / span_s),
        "max_radio_on_share": float(on_s.max() / span_s),
        "computing_share": float(computing_s.mean() / span_s),
        "ran_out": sum(board.empty_at_s is not None for board in boards),
        "on_mains": len(on_mains),
        "first_to_run_out": None,
    }
    if lives_s:
        first = min(lives_s, key=lives_s.__getitem__)
        figures["first_to_run_out"] = {"node": first, "at_s": lives_s[first]}
    figures["life_days"] = {str(node): float(f"{life_s / DAY_S:.4g}") for node, life_s in lives_s.items()}
    figures["shortest_lives"] = _shortest_lives(emulation, lives_s)
    return figures


def _shortest_lives(emulation: "Emulation", lives_s: dict[int, float]) -> dict[str, Any]:
    """Of the nodes, and of the tag boards, since each are changed on a round of their own."""
    layout, described = emulation.layout, {tag.id: tag.name for tag in emulation.site.tags}
    names = {
        "node": dict(zip(layout.ids.tolist(), layout.names, strict=True)),
        "tag": {board.id: described.get(board.id) or str(board.id) for board in emulation.network.tags},
    }
    shortest = {}
    for role, named in names.items():
        if boards := sorted(named.keys() & lives_s.keys(), key=lambda board: (lives_s[board], board)):
            days = [lives_s[board] / DAY_S for board in boards]
            shortest[role] = {
                "id": boards[0],
                "name": named[boards[0]],
                "days": days[0],
                "median_days": float(np.median(days)),
            }
    return shortest
