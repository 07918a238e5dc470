"""One run of a paper's scenario under some terms, and what is measured of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmtrack_firmware.roles.node import Node

from ...run.air import kind_names
from ...run.emulation import Emulation, plain_node
from ...run.targets import true_velocities_m_s
from ...run.world import World
from ...schemes import find_scheme
from ...site import Layout, Site
from ...tracking.rows import Tracker
from .ideal_network import IdealNetwork
from .ledger import Ledger
from .single_sensor import nearest_sensor_bounds
from .starts import PapersStart

Floats = NDArray[np.float64]
_DIGITS = 4  # of a track in metres, to keep the stored runs small


@dataclass(frozen=True)
class Conditions:
    ideal_network: bool
    papers_start: bool

    def __call__(self, site: Site, seed: int) -> dict[str, Any]:
        return _Trial(self, site, seed).measures()


class _Trial:
    def __init__(self, conditions: Conditions, site: Site, seed: int) -> None:
        self.site = site
        self.schemes: list[Any] = []
        self.network: IdealNetwork | Emulation
        if conditions.ideal_network:
            self.network = IdealNetwork(site, seed, self._prepare)
            loop = self.network.loop
        else:
            self.network = Emulation(site, seed, make_node=self._make_node)
            loop = self.network.network.loop
        units = self.network.units
        self.truth = _true_states(self.network.world)
        self.start = PapersStart(units, self.truth[0].tolist()) if conditions.papers_start else None
        self.ledger = Ledger(kind_names(find_scheme(site)), units.unit_m, lambda: loop.now_s)

    def _prepare_sink(self, tracker: Tracker) -> None:
        if self.start:
            self.start.install_at_sink(tracker)

    def _make_node(self, *arguments: Any) -> Any:
        node = plain_node(*arguments)
        if isinstance(node, Node):
            self._prepare(node)
        return node

    def _prepare(self, node: Any) -> None:
        self.schemes.append(node.scheme)
        self.ledger.watch(node)
        if self.start:
            self.start.install(node)

    def measures(self) -> dict[str, Any]:
        """Lists have an entry for each step. A step with no row is NaN."""
        network, track = self.network, np.full_like(self.truth, np.nan)
        measures: dict[str, Any] = {}
        if isinstance(network, IdealNetwork):
            self._prepare_sink(network.tracker)
            for step, rows in enumerate(network.run()):
                track[step] = rows[0][1:5] if rows else np.nan
        else:
            network.advance(-self.site.period_s)  # by then the gateway has met the sink, and made its tracker
            self._prepare_sink(network.gateway.tracker)
            run = network.finish()
            table = run.track[run.track[:, 0] >= 0]
            track[np.rint(table[:, 0] / self.site.period_s).astype(int)] = table[:, 2:6]
            measures["paid.energy_j"] = self._by_step(run.air.time_s, run.air.energy_j)
            measures["paid.bits_a_step"] = run.summary["data_bits_per_period"]
        measures |= {"truth": self.truth.round(_DIGITS), "track": track.round(_DIGITS)}
        return measures | self._counted(network.layout) | self._of_ctci(network.layout)

    def _by_step(self, times_s: Iterable[float], values: Floats) -> Floats:
        edges_s = np.append(self.site.period_s * np.arange(len(self.truth)), np.inf)
        return np.histogram(np.fromiter(times_s, float), edges_s, weights=values)[0].round(9)

    def _counted(self, layout: Layout) -> dict[str, Any]:
        entries, energies_j = self.ledger.entries, self.ledger.energies_j(layout)
        measures = {
            "counted.energy_j": self._by_step((entry.time_s for entry in entries), energies_j),
            "counted.bits_a_step": 8 * sum(len(entry.payload) for entry in entries) / len(self.truth),
            "handovers": len({e.time_s // self.site.period_s for e in entries if e.kind == "handover"}),
        }
        for kind in {entry.kind for entry in entries}:
            own = [entry.kind == kind for entry in entries]
            measures[f"counted.energy_j.{kind}"] = energies_j[own].sum()
            measures[f"counted.bits_a_step.{kind}"] = (
                8 * sum(len(e.payload) for e in entries if e.kind == kind) / len(self.truth)
            )
        return measures

    def _of_ctci(self, layout: Layout) -> dict[str, Any]:
        if not self.site.sensor.has_bearing:
            return {}
        variances_m2 = np.trace(nearest_sensor_bounds(self.site, layout, self.truth[:, :2]), axis1=1, axis2=2)
        return {
            "single_sensor_bound_m": np.sqrt(np.nanmean(variances_m2)),
            "values_sent": sum(scheme.values_sent for scheme in self.schemes),
            "values_dropped": sum(scheme.values_dropped for scheme in self.schemes),
        }


def _true_states(world: World) -> Floats:
    assert world.truth is not None
    return np.hstack([world.truth.xy_m, true_velocities_m_s(world.movers, world.truth)])
