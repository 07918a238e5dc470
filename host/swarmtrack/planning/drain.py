"""The mean power of each board, from its duties, the schedule and the radio's profile.

Each method of `Drain` enters one part of a period, as the firmware's `roles.sleeping` spends it. Outside
battery mode the work is the same, and the radio is on throughout. tests/benchmarks/bench_battery.py sets this
against emulation. The firmware's constants are private only to spare a node's heap.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from swarmtrack_emulator.oscillator import DEEP_SLEEP_FACTOR, WANDER, WANDER_S
from swarmtrack_firmware.net.relay import _BUSY_PERIODS
from swarmtrack_firmware.net.turns import _NEWCOMER_PERIODS
from swarmtrack_firmware.roles.sleeping.tag import _BOOT_MS
from swarmtrack_firmware.schemes.frugal.asking import _MOST_ROUNDS
from swarmtrack_protocol.messages.frugal import MAX_QUESTIONS
from swarmtrack_protocol.messages.readings import MAX_READINGS

from ..provision.node_settings import site_schedule
from ..radios.base import SUPPLY_V
from ..radios.processors import BOOT_C, BOOT_S, DEEP_SLEEP_A, IDLE_A, RESUME_S
from ..radios.profile import radio_profile
from ..schemes import find_scheme
from ..site import Layout, Site
from ..wire.costs import Costs
from ..wire.schedule import BEACON_BYTES, SYNC_MS, TRY_SLOTS, reading_ms, tag_schedule
from ..wire.tag_calls import CALL_BYTES
from ..wire.timing import SHORT_PACKET_BYTES, board_times, notice_ms, slot_ms
from .duties import Duties, Floats, Indices, mean, share
from .relays import Links, Tree
from .traffic import MOST_ASKED, PLANNING_SHARE

MS_PER_S = 1000
DOUBT_DEVIATIONS = 4  # that a sleeping clock's margins come to, once it has learnt its rate
BEACONS_HEARD = 6  # in a meeting
LEAF_BEACONS = 0.4  # that a node without children sends in a meeting
STARTING_PERIODS = 2  # in which nodes listen for a new target's first leader
PARTING_SHARE = 0.15  # of questions: those before a handover
TIMERS_PER_SPAN = 2
SENSING_PERIODS = 2  # in which one false alarm keeps a node listening


class Ledger:
    """What boards do in a mean period."""

    def __init__(self, site: Site, boards: int) -> None:
        self.site = site
        self.radio, self.times, self.plan = radio_profile(site), board_times(site), site_schedule(site)
        self.listening_ms, self.sending_j = np.zeros((2, boards))
        self.computing_ms, self.estimating_ms = np.zeros(
            (2, boards)
        )  # with the radio on, and off if it may be
        self._timer_ms = MS_PER_S * (Costs(site).prices_s()["timer"] + RESUME_S)

    def listen(self, times: Floats | float, for_ms: Floats | float, after_ms: float = math.inf) -> None:
        """A radio that would be off for less than it takes to start stays on."""
        self.listening_ms += times * (np.clip(after_ms, 0, self.plan.wake_ms) + for_ms)
        self.computing_ms += times * TIMERS_PER_SPAN * self._timer_ms * self.site.radio.battery_mode

    def send(self, times: Floats | float, size_bytes: int = SHORT_PACKET_BYTES) -> None:
        self.sending_j += times * self.radio.send_j(size_bytes, self.site.radio.range_m)
        self.computing_ms += times * self.times.packet_ms

    def hear(self, times: Floats | float) -> None:
        self.computing_ms += times * self.times.packet_ms

    def margin_ms(self, age_s: float, drift_factor: float = 1) -> float:
        """So long after a meeting. A clock doubts by how far its rate has wandered from one to the next."""
        meeting_s = self.plan.meeting_s(self.site)
        wandered = math.sqrt(-math.expm1(-2 * meeting_s / WANDER_S))
        wander = drift_factor * 1e-6 * self.times.sleep_drift_ppm * WANDER * wandered
        doubt = DOUBT_DEVIATIONS * math.hypot(wander, SYNC_MS / MS_PER_S / meeting_s)
        return self.plan.least_margin_ms + MS_PER_S * age_s * doubt

    def power_w(self) -> Floats:
        radio, period_ms = self.radio, self.site.period_ms
        on = np.minimum(self.listening_ms / period_ms, 1) if self.site.radio.battery_mode else 1
        computing_w = np.minimum(self.computing_ms / period_ms, 1) * radio.computing_w(is_listening=True)
        computing_w += np.minimum(self.estimating_ms / period_ms, 1) * radio.computing_w(
            not self.site.radio.battery_mode
        )
        return (
            on * radio.listen_w + (1 - on) * radio.sleep_w + computing_w + self.sending_j / self.site.period_s
        )


class Drain(Ledger):
    """Of the boards of a layout."""

    def __init__(self, site: Site, layout: Layout, duties: Duties, links: Links, scarcities: Indices) -> None:
        super().__init__(site, len(layout.ids))
        self.layout, self.duties, self.links = layout, duties, links
        self.tree = Tree.of(links, scarcities, self.plan.relay_toll if site.radio.battery_mode else 0)
        self.is_relay = self.tree.descendants > 0
        self.slot_ms, self.notice_ms = slot_ms(site), notice_ms(site)
        false_alarms = np.array([sensor.false_alarms for sensor in site.sensor_table])[layout.sensor]
        self.sensing = 1 - (1 - share(duties.read)) * np.exp(-SENSING_PERIODS * false_alarms)
        self._meetings()
        self._calls()
        if site.tracking.stream or find_scheme(site).streams:
            self._stairs(duties.read, MAX_READINGS)
        else:
            self._turns()
            self._stairs(duties.led, MAX_QUESTIONS)

    def power_w(self) -> Floats:
        reading = (
            np.array([reading_ms(self.site, each) for each in self.site.sensor_table]) / self.site.period_ms
        )
        reading_w: Floats = reading[self.layout.sensor] * (SUPPLY_V * IDLE_A - self.radio.sleep_w)
        return super().power_w() + reading_w

    def _margins_ms(self, phase_ms: float) -> float:
        """Before and after a span that comes in every period."""
        age_s = (self.plan.meeting_periods - 1) * self.site.period_s / 2 + phase_ms / MS_PER_S
        return 2 * self.margin_ms(age_s)

    def _meetings(self) -> None:
        plan, often = self.plan, 1 / self.plan.meeting_periods
        wave_ms = self.slot_ms + (self.tree.hops - 1) * plan.repeat_ms / 2
        self.listen(
            often, self.margin_ms(plan.meeting_s(self.site)) + wave_ms + plan.repeat_ms + plan.linger_ms
        )
        self.send(often * np.where(self.is_relay, 1, LEAF_BEACONS), BEACON_BYTES)
        self.hear(often * BEACONS_HEARD)

    def _calls(self) -> None:
        plan = self.plan
        if plan.calls_ms:
            often = self.sensing + (1 - self.sensing) / plan.watch_periods
            self.listen(often, plan.calls_ms + self._margins_ms(plan.meeting_ms))
        self.hear(mean(self.duties.read))

    def _turns(self) -> None:
        plan, duties, times, slot = self.plan, self.duties, self.times, self.slot_ms
        margins_ms = self._margins_ms(
            plan.meeting_ms + plan.first_turn_ms + (plan.turns - 1) * plan.turn_ms / 2
        )
        turn = (self.layout.ids % plan.turns).tolist()
        near = np.array(
            [len({turn[each] for each in (node, *others)}) for node, others in enumerate(self.links)]
        )
        self.listen(self.sensing * near, plan.opening_ms + margins_ms)
        if plan.newcomers_ms:
            expecting = np.minimum(duties.unled, _NEWCOMER_PERIODS * duties.unled_per_s * self.site.period_s)
            expecting += STARTING_PERIODS * duties.arrivals_per_s * self.site.period_s
            for_ms = self.notice_ms + plan.newcomers_ms + plan.prepare_ms
            self.listen(expecting, for_ms + (near - 1) * min(for_ms, plan.turn_ms), 0)

        rounds = math.ceil(duties.asked / MOST_ASKED) or 1
        answers_ms = self.notice_ms + duties.asked * slot
        led = mean(duties.led)
        questions = mean((duties.led / MAX_QUESTIONS).ceil())
        in_opening_ms = min((plan.opening_ms + plan.packet_ms + margins_ms) / 2, answers_ms)
        self.listen(questions, slot + answers_ms - in_opening_ms, 0)
        self.listen(questions * (rounds - 1), slot + self.notice_ms)
        # For a lost question or answer a leader waits, and asks again.
        missed = 1 - (1 - self.site.radio.loss) ** (2 * duties.asked)
        again = sum(missed**earlier for earlier in range(1, _MOST_ROUNDS))
        self.listen(questions * again, slot + answers_ms + 2 * plan.late_ms)
        self.estimating_ms += led * times.estimate_ms * (1 + PLANNING_SHARE * (1 + again))
        self.computing_ms += rounds * duties.leaders * times.answer_ms
        self.send(rounds * questions + duties.answered)
        self.hear((questions + duties.leaders / 2) * duties.asked)

        self.listen(duties.answered, slot, answers_ms / 2 - plan.opening_ms / 2)
        self.listen(duties.unasked, 2 * plan.packet_ms)
        self.listen(duties.leaders * PARTING_SHARE, plan.closing_ms + margins_ms)

    def _stairs(self, targets: csr_array, most_in_a_report: int) -> None:
        """Each node reports of so many targets at each moment."""
        plan, tree = self.plan, self.tree
        reports = (targets / most_in_a_report).ceil()
        health = self.site.period_s / self.site.health_s
        relayed = reports @ tree.carries
        taken = mean(relayed) + health * tree.descendants
        busy = 1 - (1 - np.maximum(share(relayed), self.sensing)) * np.exp(
            -_BUSY_PERIODS * health * tree.descendants
        )
        step_ms = busy * plan.busy_ms + (1 - busy) * (plan.step_spread_ms + self.slot_ms)
        self.listen(
            self.is_relay.astype(float), step_ms + self._margins_ms(plan.meeting_ms + plan.last_step_ms)
        )
        given = taken + mean(reports) + health
        # A relay by the sink passes reports on while its radio runs.
        self.listen(np.minimum(np.where(tree.hops > 1, given, given - taken), 1), 0)
        self.listen(given, self.slot_ms + self.notice_ms + self.slot_ms / 2, 0)
        tries = 1 / (1 - self.site.radio.loss) ** 2
        self.listen(given * (tries - 1), TRY_SLOTS * self.slot_ms + self.notice_ms, 0)
        self.send(given * tries + taken)
        self.hear(given + taken)


def tag_power_w(site: Site) -> float:
    """Of a tag board, which hears the wave from the first node to repeat it."""
    tag = Ledger(site, 1)
    plan, radio, often = tag.plan, tag.radio, 1 / tag.plan.meeting_periods
    is_deep = "deep_sleep_ms" in tag_schedule(site, plan, site.tag_boards[0].id)
    margin_ms = tag.margin_ms(plan.meeting_s(site), DEEP_SLEEP_FACTOR if is_deep else 1)
    tag.listen(often, margin_ms + slot_ms(site) + plan.linger_ms)
    tag.listen(1, MS_PER_S * (radio.backoff_s / 2 + radio.airtime_s(CALL_BYTES)))
    tag.send(1, CALL_BYTES)
    tag.hear(often * BEACONS_HEARD)
    power_w = float(tag.power_w()[0])
    if is_deep:
        awake_s = (_BOOT_MS + margin_ms + plan.meeting_ms + plan.linger_ms) / MS_PER_S
        saved_j = (site.period_s - awake_s + BOOT_S) * (radio.sleep_w - SUPPLY_V * DEEP_SLEEP_A)
        power_w += (SUPPLY_V * BOOT_C - saved_j) / site.period_s
    return power_w
