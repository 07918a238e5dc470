"""Battery mode's schedule: when in a period a board has reason to listen.

    ... | meeting | tags' calls |0| guard | turn | turn | ... | stair | stair | last stair | meeting | ...

meeting  Only before every so many periods. All boards listen; the sink's wave corrects their clocks, and
         beacons and challenges go.
calls    Each tag has a slot.
turns    A scheme's talk. A node's turn is its id's remainder by their number.
stairs   A relay listens in the one for its number of hops, and passes reports on in the next.

None of it depends on the node list, so a node can be added to a site that runs.
"""

import math
from typing import NamedTuple

from ..radios.base import SUPPLY_V
from ..radios.processors import BOOT_C, BOOT_S
from ..radios.profile import radio_profile
from ..sensors.sensor import Sensor
from ..site.model import Site
from .tag_calls import MAX_SPREAD_SHARE, call_ms
from .timing import board_times, guard_ms, notice_ms, slot_ms

RATE_PARTS = 1 << 20  # a node's unit of a clock's rate
PRIMES = (
    1,
    2,
    3,
    5,
    7,
    11,
    13,
    17,
    19,
    23,
    29,
    31,
)  # counts that ids are divided by, since ids may go in tens

# Clocks.
CRYSTAL_PPM = 50
DRIFT_ROOM = 3  # times one clock's steady error: two may err in opposite ways, and each swings besides
DEEP_DRIFT_ROOM = 2  # times that, for a tag in deep sleep, whose clock is thrice as far from a node's
SYNC_MS = 2  # two clocks that have just taken the time may differ by so much

# Meetings.
BEACON_BYTES = 32
REPEAT_SLOTS = 8  # in which a node repeats the wave: room for the three or four in earshot that do
MEETING_REPEATS = 3  # a node listens for about so many of those times
MEETING_SHARE = 0.02  # of the time, at most
LEAST_MEETING_S = 40  # between two: closer ones cost more than the narrower margins save
BEACON_DUTY_SHARE = 0.25  # of the duty cycle, for a relay's beacon in each
WAVE_HOPS = 4  # for which the calls wait, each at its slowest; a wave usually makes twice as many
LEAST_FIRST_SCAN_S = 600  # after booting, while the rest of the site is being switched on
FIRST_SCAN_MEETINGS = 4  # a sink that restarts waits for two before it founds a network
SEARCH_W = 0.002  # a lost board's budget for listening: about what light sleep takes
SEARCH_RESTS = (15, 127)  # but it rests between scans for at least and at most so many times their length
WATCH_S = 5  # a node that hears no tag listens for calls so often

# Turns.
TURNS_PER_TAG = 1.6  # so that few leaders share one
TALK_SHARE = 0.5  # of the period, by which all turns are over
TALK_SLOTS = 128  # an eighth of them holds a packet from each node that senses a target,
TALK_ESTIMATES = 8  # after an estimate
STREAM_SLOTS = 32  # for the reports of the sink's neighbours,
STREAM_SHARE = 0.125  # or this share of the period, if that is more
ROUND_SLOTS = 11  # a question and its answers
TURN_ROUNDS = 2
TURN_ESTIMATES = 6
MOST_TURN_STRETCH = 2  # where there is time, for leaders of several tracks
LONE_TURN_STRETCH = 1.5  # and for a third round before the closing
PREPARE_ESTIMATES = 4  # times an estimate's time, to choose whom to ask of several targets
ESTIMATE_ROOM = 3  # times the median handler, since an estimate may take several
CROWD_TAGS = 4  # with more in few turns, leaders talk without a pause that is worth sleeping in
JITTER_SLOTS = 2  # parts two leaders who share a turn by chance
CROWD_SLOTS = 8  # for each further one that is likely to
MANY_TURNS = 7  # from so many on, the turns themselves part nodes that start a track
NEWCOMER_SLOTS = 100  # so that of several who would, the first is heard before the second speaks
LONG_PACKET_BYTES = 44  # four questions
CLOSING_BYTES = 200  # a track that is handed over

# Stairs.
STAIRS = 8  # that fit in a period, if they can be long enough
LAST_STAIR_SHARE = 0.95  # of the period, by which reports are at the sink
REPORT_SLOTS = 3  # for a report and its acknowledgement, with room to spare
REPORTS_PER_TAG = 0.1  # that a relay takes in a period
STREAMING_CHILDREN = 4
STREAMED_REPORTS = 12
TRY_SLOTS = 5  # from one try of a report to the next
MOST_RETRIES = 2  # in one step
DEAR_STEP_SHARE = 0.005  # of the period: where a step takes more, few nodes should be relays
RELAY_TOLL = 16  # two short hops; at three, a node might choose its own grandchild

READING_MS = 250  # in which a part on a serial line gives two frames or more


class Schedule(NamedTuple):
    """As nodes get it. Times of day within a period count from its start."""

    wake_ms: int  # to start the radio
    least_margin_ms: int
    drift: int  # in RATE_PARTS: the most by which two clocks part, until their rates are learnt
    deep_sleep_ms: int  # the least wait for which a tag sleeps deeply; 0 where it never does

    meeting_periods: int
    meeting_ms: int  # before the period's start
    repeat_ms: int
    linger_ms: int  # a meeting goes on for so long after each beacon
    first_scan_ms: int
    most_rests: int

    calls_ms: int  # before the period's start; 0 without tag boards
    watch_periods: int

    turns: int
    first_turn_ms: int
    turn_ms: int
    prepare_ms: int  # before an opening
    opening_ms: int  # a turn's first packet comes within so long
    jitter_ms: int  # and is sent at random within so long
    newcomers_ms: int  # those who start a track draw their moments within so long after that; 0: no need
    packet_ms: int  # for a scheme's long packet to be made and heard
    closing_ms: int  # likewise for the longest
    late_ms: int  # after the slots of a question's answers, until the asker goes on without them
    work_ms: int  # allowed for an estimate before a sequel; 0 where nodes listen throughout

    steps: int  # in a stair
    last_step_ms: int  # in the stair of the sink's neighbours
    step_ms: int
    step_spread_ms: int  # first tries are spread over so long
    busy_ms: int  # a relay that has lately had reports listens so long; another, only for first tries
    relay_toll: int  # see the firmware's `net.routes`

    def meeting_s(self, site: Site) -> float:
        """From one to the next."""
        return self.meeting_periods * site.period_s


def schedule(site: Site, streams: bool, listens_ms: int | None) -> Schedule:
    """`listens_ms` is how long a scheme that does not take turns listens, from the guard on."""
    radio, times, slot, notice = radio_profile(site), board_times(site), slot_ms(site), notice_ms(site)
    wake_ms = math.ceil(times.wake_ms)
    repeat_ms = REPEAT_SLOTS * slot
    linger_ms = repeat_ms + 2 * slot + math.ceil(times.tick_ms)
    calls_ms = _calls_ms(site)
    meeting_ms = calls_ms + (min(WAVE_HOPS * linger_ms, site.period_ms // 2) if calls_ms else 0)
    meeting_periods = _meeting_periods(site, wake_ms + MEETING_REPEATS * repeat_ms)
    rests = round(radio.listen_w / SEARCH_W)

    prepare_ms = math.ceil(PREPARE_ESTIMATES * times.estimate_ms)
    first_turn_ms = guard_ms(site) + 1 + min(prepare_ms, site.period_ms // 8)
    if listens_ms is None:
        turns, turn_ms, jitter_ms = _turns(site, first_turn_ms)
        is_crowded = turns < MANY_TURNS and len(site.named_tags) > CROWD_TAGS
        opening_ms = site.period_ms if is_crowded else jitter_ms + _packet_ms(site)
    else:
        first_turn_ms, turns, turn_ms, opening_ms = guard_ms(site), 1, listens_ms, listens_ms
        jitter_ms, is_crowded = 0, False
    talk_end_ms = first_turn_ms + turns * turn_ms
    newcomers_ms = 0
    if listens_ms is None and turns < MANY_TURNS:
        spare_ms = (int(TALK_SHARE * site.period_ms) - talk_end_ms) // turns
        newcomers_ms = min(turn_ms // 2 + spare_ms, NEWCOMER_SLOTS * slot)

    end_ms = min(int(LAST_STAIR_SHARE * site.period_ms), site.period_ms - calls_ms)
    # A relay may have the streamed reports of all who sense a target, and falls behind.
    backlog_ms = min(STREAMED_REPORTS * (slot + notice), (end_ms - talk_end_ms) // 3) if streams else 0
    end_ms -= backlog_ms
    steps, step_ms, step_spread_ms = _steps(site, streams, (end_ms - talk_end_ms) // STAIRS)
    is_dear = wake_ms + step_ms > DEAR_STEP_SHARE * site.period_ms
    return Schedule(
        wake_ms=wake_ms,
        least_margin_ms=SYNC_MS + (0 if radio.receiver.stamps_arrival else math.ceil(2 * times.tick_ms)),
        drift=round(DRIFT_ROOM * max(times.sleep_drift_ppm, CRYSTAL_PPM) * 1e-6 * RATE_PARTS),
        deep_sleep_ms=0,
        meeting_periods=meeting_periods,
        meeting_ms=meeting_ms,
        repeat_ms=repeat_ms,
        linger_ms=linger_ms,
        first_scan_ms=max(1000 * LEAST_FIRST_SCAN_S, FIRST_SCAN_MEETINGS * meeting_periods * site.period_ms),
        most_rests=min(max(SEARCH_RESTS[0], rests), SEARCH_RESTS[1]),
        calls_ms=calls_ms,
        watch_periods=max(1, round(WATCH_S / site.period_s)),
        turns=turns,
        first_turn_ms=first_turn_ms,
        turn_ms=turn_ms,
        prepare_ms=max(0, first_turn_ms - guard_ms(site) - 1),
        opening_ms=opening_ms,
        jitter_ms=jitter_ms,
        newcomers_ms=newcomers_ms,
        packet_ms=_packet_ms(site),
        closing_ms=_packet_ms(site, CLOSING_BYTES),
        late_ms=slot + notice,
        work_ms=0 if is_crowded else math.ceil(ESTIMATE_ROOM * times.estimate_ms),
        steps=steps,
        last_step_ms=min(end_ms - step_ms - step_spread_ms - slot, talk_end_ms + STAIRS * steps * step_ms),
        step_ms=step_ms,
        step_spread_ms=step_spread_ms,
        busy_ms=step_ms + backlog_ms,
        relay_toll=RELAY_TOLL if is_dear else 0,
    )


def tag_schedule(site: Site, nodes: Schedule, tag: int) -> dict[str, int]:
    """The settings in which a tag differs from a node."""
    tags = [each.id for each in site.tag_boards]
    before_ms, slots_ms = _call_slots_ms(site)
    own = {
        "call_ms": nodes.calls_ms - before_ms - tags.index(tag) * slots_ms // len(tags),
        "call_spread_ms": 0,
    }
    if deep_sleep_ms := _deep_sleep_ms(site):
        own |= {"deep_sleep_ms": deep_sleep_ms, "drift": DEEP_DRIFT_ROOM * nodes.drift}
    return own


def talk_ms(site: Site) -> int:
    """The span over which a scheme that does not take turns lays out its talk."""
    if not site.radio.battery_mode:
        return site.period_ms
    return min(
        site.period_ms, math.ceil(TALK_SLOTS * slot_ms(site) + TALK_ESTIMATES * board_times(site).estimate_ms)
    )


def stream_ms(site: Site) -> int:
    """Streamed readings leave within so long of the guard."""
    half_ms = site.period_ms // 2 - guard_ms(site)
    if not site.radio.battery_mode:
        return half_ms
    return min(half_ms, max(STREAM_SLOTS * slot_ms(site), int(STREAM_SHARE * site.period_ms)))


def reading_ms(site: Site, sensor: Sensor) -> int:
    """For how long before each period's start a node stays awake, to read this sensor."""
    part = sensor.driver and sensor.driver.part
    if not (part and part.module):
        return 0
    return min(READING_MS, site.period_ms) if part.bus == "uart" else site.period_ms


def _deep_sleep_ms(site: Site) -> int:
    """The wait at which starting afresh costs what light sleep would; 0 unless a period has such a wait."""
    radio = radio_profile(site)
    if not radio.sleeps:
        return 0
    least_s = SUPPLY_V * BOOT_C / radio.sleep_w + BOOT_S
    return math.ceil(1000 * least_s) if least_s < (1 - MAX_SPREAD_SHARE) * site.period_s else 0


def _after_calls_ms(site: Site) -> int:
    return min(slot_ms(site), site.period_ms // 8)


def _call_slots_ms(site: Site) -> tuple[int, int]:
    """The time before the first slot, and that of all slots. Each has room for a clock's drift, if it can."""
    tags = len(site.tag_boards)
    since_ms = tags * call_ms(site) + WAVE_HOPS * REPEAT_SLOTS * slot_ms(site)  # the meeting
    spare_ms = SYNC_MS + since_ms * board_times(site).sleep_drift_ppm * 1e-6
    slots_ms = min(tags * (call_ms(site) + spare_ms), MAX_SPREAD_SHARE * site.period_ms)
    return math.ceil(2 * spare_ms), math.ceil(slots_ms)


def _calls_ms(site: Site) -> int:
    return sum(_call_slots_ms(site)) + _after_calls_ms(site) if site.tag_boards else 0


def _meeting_periods(site: Site, listening_ms: int) -> int:
    radio = radio_profile(site)
    duty_s = radio.airtime_s(BEACON_BYTES) / (BEACON_DUTY_SHARE * radio.duty_cycle)
    wanted_s = max(LEAST_MEETING_S, listening_ms / 1000 / MEETING_SHARE)
    return max(1, round(wanted_s / site.period_s), math.ceil(duty_s / site.period_s))


def _packet_ms(site: Site, size_bytes: int = LONG_PACKET_BYTES) -> int:
    radio = radio_profile(site)
    return math.ceil(1000 * (radio.backoff_s + radio.airtime_s(size_bytes)) + board_times(site).answer_ms)


def _turns(site: Site, first_ms: int) -> tuple[int, int, int]:
    """Their number, their length, and the jitter of an opening."""
    slot, tags = slot_ms(site), max(1, len(site.named_tags))
    room_ms = max(int(TALK_SHARE * site.period_ms) - first_ms, 1)
    rounds_ms = TURN_ROUNDS * (ROUND_SLOTS * slot + notice_ms(site))
    least_ms = math.ceil(rounds_ms + TURN_ESTIMATES * board_times(site).estimate_ms)
    turns = _prime_up_to(min(TURNS_PER_TAG * tags, room_ms // least_ms))
    turn_ms = min(room_ms // turns, int(least_ms * (MOST_TURN_STRETCH if tags > 1 else LONE_TURN_STRETCH)))
    if turns == PRIMES[-1]:  # nodes in earshot hardly ever share one
        return turns, turn_ms, 0
    jitter_slots = JITTER_SLOTS + CROWD_SLOTS * max(0, tags / turns - 1)
    return turns, turn_ms, min(math.ceil(jitter_slots * slot), turn_ms // 2)


def _steps(site: Site, streams: bool, stair_ms: int) -> tuple[int, int, int]:
    """Their number in a stair of about that length, their own length, and the spread of first tries."""
    slot = slot_ms(site)
    reports = STREAMING_CHILDREN if streams else REPORTS_PER_TAG * len(site.named_tags)
    spread_ms = max(2 * slot, min(math.ceil(REPORT_SLOTS * reports * slot), stair_ms // 2))
    try_ms = TRY_SLOTS * slot + notice_ms(site)
    step_ms = min(max(spread_ms + try_ms + slot, stair_ms), spread_ms + MOST_RETRIES * try_ms + slot)
    return _prime_up_to(stair_ms // step_ms), step_ms, spread_ms


def _prime_up_to(most: float) -> int:
    return max(count for count in PRIMES if count <= max(1, most))
