"""Adds up what a handler's work costs, by counting its calls of a few of the firmware's methods.

A method's price covers all that it does outside other metered methods, and `tests/benchmarks/
bench_board_times.py` fits the prices to real MicroPython. Run it after changing the list or the firmware.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

Size = Callable[..., int]  # given a call's arguments


def _particles(owner: Any, *_: object, **__: object) -> int:
    return int(owner.count)


def _weighings(fusion: Any, _cloud: object, count: int, *_: object) -> int:
    """Each particle is weighed by each reading and by the field's edge; for a mean, by each reading again."""
    readings = len(fusion.readings)
    return count * (readings + 1 + 2 * readings * bool(fusion._settings.tuning["mean_fusion"]))


# Within `swarmtrack_firmware`. A method with a size has a second price, for each unit of that size.
METERED: dict[str, Size | None] = {
    "net.link:Link.transmit": lambda link, kind, stamp, payload, *_: len(payload),
    "net.link:Link.open": lambda link, packet: len(packet),
    "net.link:Link._open_stamped": None,
    "net.neighbours:Neighbours.hear": None,
    "net.routes:Routes.choose_parent": None,
    "net.reports:Reports.report": None,
    "net.reports:Reports.on_report": None,
    "roles.sink:Sink._frame": None,
    "schemes.frugal.member:Frugal._on_ask": None,
    "schemes.frugal.sightings:Sightings.add": None,
    "schemes.frugal.asking:Asker.plan": None,
    "schemes.frugal.asking:Asker._take": None,
    "schemes.frugal.asking:Asker.ask": None,
    "schemes.frugal.trust:Reputations.of": None,
    "schemes.frugal.handover:Handovers._send": None,
    "schemes.frugal.handover:Handovers.on_handover": None,
    "filters.gaussian:Gaussian.predict": None,
    "filters.gaussian_sum:GaussianSum.predict": lambda _, belief: len(belief),
    "filters.gaussian_sum:GaussianSum.update": lambda _, prior, evidence, is_crowded: len(evidence.readings),
    "filters.evidence:Evidence.fit": lambda evidence, *_: evidence.parts,
    "filters.mixture:Mixture.settle": lambda mixture: mixture.count,
    "filters.samples:Samples.place": _particles,
    "filters.sir:Sir._jolt": _particles,
    "filters.sir:Sir._resample": _particles,
    "schemes.ctci.sub_cluster:SubCluster._on_call": None,
    "schemes.ctci.ctci:Ctci.fuse": lambda scheme, answers: len(answers) * scheme.filter.count,
    "schemes.ctci.tcat:Tcat.fuse": lambda scheme, answers: len(answers),
    "schemes.csifp.cluster:Cluster.on_message": None,
    "schemes.csifp.head:Head._report": None,
    "schemes.csifp.fusion:Fusion.weigh": _weighings,
    "schemes.csifp.particle_filter:ParticleFilter._jolt": _particles,
    "schemes.csifp.particle_filter:ParticleFilter.export": None,
    "schemes.csifp.particle_filter:ParticleFilter.adopt": None,
}
EACH = " each"  # after a method's name, names its second price


def price_names() -> list[str]:
    return [*METERED, *(name + EACH for name, size in METERED.items() if size)]


class Meter:
    """Counts only inside `with`, so that other runs in this process keep the firmware as it is."""

    def __init__(self, prices: Mapping[str, Any]) -> None:
        self.spent: Any = 0.0  # in the prices' unit
        self._methods = []
        for name, size in METERED.items():
            module, _, member = name.partition(":")
            class_name, _, method_name = member.partition(".")
            owner = getattr(import_module(f"swarmtrack_firmware.{module}"), class_name)
            plain = vars(owner)[method_name]
            metered = self._metered(plain, prices[name], size, prices[name + EACH] if size else 0)
            self._methods.append((owner, method_name, plain, metered))

    def _metered(self, method: Any, price: Any, size: Size | None, unit_price: Any) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            self.spent += price + unit_price * size(*arguments, **options) if size else price
            return method(*arguments, **options)

        return call

    def __enter__(self) -> None:
        for owner, name, _, metered in self._methods:
            setattr(owner, name, metered)

    def __exit__(self, *_: object) -> None:
        for owner, name, plain, _metered in self._methods:
            setattr(owner, name, plain)
