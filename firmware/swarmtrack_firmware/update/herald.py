"""Tells neighbours and gateway where a board stands in an update.

Adverts follow Trickle (RFC 6206): rare while the neighbours agree, and prompt when one of them lags. A new
standing goes to the gateway twice, since the update may wait for it.
"""

from swarmtrack_protocol.bits import pack
from swarmtrack_protocol.kinds import GATEWAY, HEALTH
from swarmtrack_protocol.native import const
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.packets import CARRYING, FETCHING, ON_TRIAL, STEP_MASK

from .schedule import ADVERT, REPORT

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .agent import Agent

_TELLINGS = const(2)
_LATER_SPREADS = const(4)  # a stage that lasts is told of again after so many times the reports' spread
_PERCENT = const(100)


class Herald:
    def __init__(self, agent: "Agent") -> None:
        self.agent = agent
        self.schedule = agent.schedule
        self.agreed = 0  # adverts like its own that it has heard in this interval
        self.untold = 0  # times that its standing is still to be sent
        self._interval_ms = agent.quiet_ms
        self._standing = None  # type: tuple[int, int] | None  # phase and stage

    def stir(self) -> None:
        agent = self.agent
        if self._interval_ms > agent.advert_ms:
            self.agreed = 0
            self.schedule.plan(ADVERT, self._on_interval, 0, agent.answer_ms)
        self._interval_ms = agent.advert_ms >> 1
        standing = (max(agent.tried, agent.phase & ~STEP_MASK), agent.stage)
        if standing != self._standing:
            self._standing = standing
            self.untold = 0 if agent.stage in (FETCHING, CARRYING) else _TELLINGS
            self._plan_report(0)

    def _on_interval(self) -> None:
        if not self.agreed:
            self.advertise()
        self.agreed = 0
        self._interval_ms = min(2 * self._interval_ms, self.agent.quiet_ms >> 1)
        self.schedule.plan(ADVERT, self._on_interval, self._interval_ms, self._interval_ms)

    def advertise(self) -> None:
        agent = self.agent
        pages = agent.spread.pages if agent.size and not agent.is_tag else 0
        advert = pack(packets.ADVERT_FIELDS, (agent.size, pages, agent.countdown_ms())) + agent.link
        agent.send(agent.kind, advert)
        if agent.updates.to_gateway:
            agent.send(agent.kind, advert, GATEWAY)

    def on_call(self) -> None:
        """A sleeping tag has just called, so the nodes around it listen."""
        if self.untold and self.agent.has_rejoined():
            self._report()
        elif self.agent.kind == packets.LACKING:
            self.advertise()

    def try_route(self) -> None:
        """Report anything, which fails if the network has moved to another key."""
        if self.agent.updates.report and self._standing:
            self.agent.updates.report(
                pack(packets.STANDING_FIELDS, (self.agent.role.id,) + self._standing + (0,))
            )

    def _plan_report(self, delay_ms: int) -> None:
        agent = self.agent
        if self.untold and not (agent.is_tag and agent.role.sleep):
            self.schedule.plan(REPORT, self._report, delay_ms, agent.report_ms)
        elif agent.stage in (FETCHING, ON_TRIAL) and not agent.is_tag:
            self.schedule.plan(REPORT, self._report, _LATER_SPREADS * agent.report_ms, agent.report_ms)
        else:
            self.schedule.waits.pop(REPORT, None)

    def _report(self) -> None:
        agent = self.agent
        if agent.size and self._standing and agent.has_rejoined():
            detail = self.untold or _PERCENT * agent.spread.pages // packets.page_count(agent.size)
            standing = pack(packets.STANDING_FIELDS, (agent.role.id,) + self._standing + (detail,))
            if agent.updates.report:
                agent.updates.report(standing)
            else:
                agent.role.link.send(HEALTH, standing, agent.settings.range)
            self.untold = max(0, self.untold - 1)
        self._plan_report(agent.report_ms if agent.has_rejoined() else agent.advert_ms)
