"""The sink's side of the CSIFP paper's schemes."""

from collections import Counter
from typing import NamedTuple

from swarmtrack_protocol.messages import csifp as messages

from ...site.layout import Layout
from ...site.model import Site
from ...tracking.motion import State, predict
from ...tracking.rows import Row
from ...wire.format import WireFormat
from ..central.tracker import CentralTracker

_COAST_PERIODS = 3
_VAGUEST = 0.25  # of a sensor's reach; a wider estimate is a ring round a node, not a place
_MAX_REPORTS = 4096


class _Report(NamedTuple):
    spread_m: float  # first, so that the best of two heads' reports is the least
    x: float
    y: float
    vx: float
    vy: float


class HeadTracker:
    """Shows what the head reports, holds it on a TARGET_DEGRADE, and coasts through short gaps."""

    def __init__(self, site: Site, units: WireFormat, theta2_m: float) -> None:
        self.site = site
        self.units = units
        self.theta2_m = theta2_m
        self.reports: dict[tuple[int, int], _Report] = {}  # by period and head
        self.holds: dict[tuple[int, int], int] = {}  # the period of the report that still holds
        self.overflows: Counter[str] = Counter()

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind not in (messages.TARGET, messages.TARGET_DEGRADE):
            return
        step, age, head, values = messages.decode(kind, payload, period)
        if step > period + 1:
            return
        if len(self.reports) + len(self.holds) >= _MAX_REPORTS:
            self.overflows[f"heads' reports are dropped, since only {_MAX_REPORTS:,} can be kept"] += 1
            return
        if kind == messages.TARGET_DEGRADE:
            self.holds[step, head] = step - age
            return
        x, y, vx, vy, spread = values
        shift = messages.place_shift(self.units.position_bits, messages.TARGET_PLACE_BITS)
        speed_step_m_s = self.units.max_speed_m_s / messages.SPEED_STEPS
        self.reports[step, head] = _Report(
            self.units.unit_m * 2 ** (spread * messages.SPREAD_STEP / 256),
            *self.units.point_m(x << shift, y << shift),
            messages.unwrap(vx, 8, 0) * speed_step_m_s,
            messages.unwrap(vy, 8, 0) * speed_step_m_s,
        )

    def rows(self, period: int) -> list[Row]:
        oldest = period - _COAST_PERIODS
        self.holds = {key: held for key, held in self.holds.items() if key[0] >= oldest}
        self.reports = {
            key: value for key, value in self.reports.items() if key[0] >= oldest - messages.MAX_NOTE
        }
        news = [(period - step, report) for (step, _), report in self.reports.items()]
        for (step, head), held in self.holds.items():
            if report := self.reports.get((held, head)):
                spread_m = (report.spread_m**2 + self.theta2_m**2 / 2) ** 0.5
                news.append((period - step, report._replace(spread_m=spread_m)))
        vaguest_m = _VAGUEST * max(sensor.reach_m for sensor in self.site.sensor_table)
        rows = [self._coast(report, age) for age, report in sorted(news) if 0 <= age <= _COAST_PERIODS]
        return [row for row in rows if row.sxx + row.syy < vaguest_m**2][:1]

    def _coast(self, report: _Report, periods: int) -> Row:
        period_s = self.site.period_s
        noise_m2, variance_m2 = self.site.motion.noise_m2_s3 * period_s**3, report.spread_m**2 / 2
        velocity = report.vx * period_s, report.vy * period_s
        # A report has no covariance of velocity: take it as known to about the position's spread a period.
        state = State(
            report.x, report.y, *velocity, variance_m2, 0, variance_m2, 0, variance_m2 / 2 + noise_m2
        )
        x, y, _, _, variance_m2, *_ = predict(state, periods, noise_m2)
        return Row(1, x, y, report.vx, report.vy, variance_m2, 0, variance_m2, tagged=False)


class SinkTracker(CentralTracker):
    """CSIP1: the members' own messages reach the sink, whose filter is that of `central`."""

    def __init__(self, site: Site, layout: Layout, units: WireFormat) -> None:
        super().__init__(site, layout, units, guard_ms=0)

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind != messages.DATA:
            return
        step, _, node, (_, _, distance, _, _) = messages.decode(kind, payload, period)
        if node not in self.inbox.nodes:
            raise ValueError(f"a reading from node {node}, which is not in the node list")
        law, scale, *_ = self.inbox.nodes[node]
        energy = float(law.sensor.level((distance + 0.5) * self.units.unit_m))  # nodes round distances down
        self.inbox.add(node, step, [(0, 0, scale.level(energy), 0)], period)
