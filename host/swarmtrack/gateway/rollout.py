"""Leads a network through one update. No I/O: packets, standings and the time in; packets and notices out.

The gateway is to the sink what any neighbour is. It holds the links of the owner's chain for this one update,
and releases each when its time has come; it could make no other update.

    SENDING   --all are ready, or most are and the rest make no progress--> SWITCHING
    SENDING   --a board cannot use the parcel--> REFUSED;  --the sink knows a later update--> OUTNUMBERED
    SWITCHING --the sink and most nodes have rejoined on trial--> KEPT
    SWITCHING --the trial is over--> SWITCHING again, and at last GIVEN_UP: every board has returned by itself
    KEPT      --every board has been flashed since--> UNDONE
"""

from collections.abc import Collection, Mapping
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from swarmtrack_protocol.bits import pack, unpack
from swarmtrack_protocol.kinds import GATEWAY, SINK
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.digests import Hmac
from swarmtrack_protocol.update.packets import CHUNK_BYTES, DONE, KEEP, PAGE_BYTES, STEP_BITS

from .line.stream import Notice

ADVERT_S = 1.0
ABSENT_S = 20.0  # so long without a call, the gateway was not running or had no sink
MAX_FAILED_TRIALS = 2  # one may be a power cut's
HEALTH_VERSIONS = 256  # a health report has a version's low byte

STAGE_NAMES = {
    packets.FETCHING: "fetching",
    packets.READY: "ready",
    packets.ON_TRIAL: "on trial",
    packets.RETURNED: "rolled back",
    packets.KEPT: "done",
    packets.UNFIT: "cannot use it",
}
_RANKS = {stage: rank for rank, stage in enumerate(STAGE_NAMES)}  # within a phase they come in this order


class State(StrEnum):
    SENDING = "sending"
    SWITCHING = "switching"
    KEPT = "kept"
    GIVEN_UP = "given up"
    REFUSED = "refused"
    OUTNUMBERED = "outnumbered"
    UNDONE = "undone"


class Delivery(BaseModel):
    """One update, as the owner hands it over."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    number: int
    parcel: bytes
    links: list[bytes]  # by step
    courier_key: bytes
    boards: dict[int, str]  # those that change, with what the log calls them
    tags: set[int]
    sent_whole: set[int]  # if one of these cannot use the parcel, no other would help it
    patience_s: float  # with boards that make no progress
    countdown_s: float
    trial_s: float


class Standing(BaseModel):
    phase: int
    stage: int
    percent: int

    def __str__(self) -> str:
        name = STAGE_NAMES[self.stage]
        return f"{name}, {self.percent}%" if self.stage == packets.FETCHING else name


class Progress(BaseModel):
    """What outlasts the gateway's restart."""

    number: int
    state: State = State.SENDING
    step: int = packets.OFFER
    standings: dict[int, Standing] = {}
    since_s: float | None = None  # of the last progress while sending; later, of the step
    polled_s: float | None = None
    was_absent: bool = False  # during this step
    failed_trials: int = 0
    sink_phase: int = 0  # the latest that the sink has shown
    sink_percent: int = 0  # of the parcel

    def boards_at(self, *stages: int) -> set[int]:
        return {board for board, standing in self.standings.items() if standing.stage in stages}


class Rollout:
    def __init__(self, delivery: Delivery, progress: Progress | None = None) -> None:
        self.delivery = delivery
        self.progress = progress or Progress(number=delivery.number)
        self.notices: list[Notice] = []
        self._courier = Hmac(delivery.courier_key)
        self._advertised_s: float | None = None
        self._has_news = False

    @property
    def phase(self) -> int:
        return self.delivery.number << STEP_BITS | self.progress.step

    @property
    def is_over(self) -> bool:
        return self.progress.step == DONE or self.progress.state not in (
            State.SENDING,
            State.SWITCHING,
            State.KEPT,
        )

    def on_packet(self, packet: bytes) -> list[bytes]:
        """One from the sink; gives the answer."""
        delivery, progress = self.delivery, self.progress
        try:
            kind, phase, _, body = packets.unseal(self._courier, packet)
            if kind <= packets.LACKING:
                self._on_advert(phase, unpack(packets.ADVERT_FIELDS, body)[0])
            elif kind == packets.REQUEST and phase >> STEP_BITS == delivery.number:
                _, page, wanted, _ = unpack(packets.REQUEST_FIELDS, body)
                place = max(0, wanted.bit_length() - 1)
                chunk = delivery.parcel[page * PAGE_BYTES + place * CHUNK_BYTES :][:CHUNK_BYTES]
                progress.sink_percent = min(100, 100 * (page + 1) // packets.page_count(len(delivery.parcel)))
                self._has_news = True
                return [self._seal(packets.CHUNK, pack(packets.CHUNK_FIELDS, (page, place)) + chunk)]
        except IndexError:
            pass
        return []

    def _on_advert(self, phase: int, size: int) -> None:
        self.progress.sink_phase = phase
        is_another = phase > self.phase or (
            phase == self.phase and size not in (0, len(self.delivery.parcel))
        )
        if is_another and self.progress.state == State.SENDING and phase >> STEP_BITS >= self.delivery.number:
            self._enter(State.OUTNUMBERED, f"the network has already had update {phase >> STEP_BITS}")

    def on_standing(self, report: bytes) -> None:
        board, phase, stage, percent = unpack(packets.STANDING_FIELDS, report)
        if phase >> STEP_BITS == self.delivery.number and board in self.delivery.boards and stage in _RANKS:
            old = self.progress.standings.get(board)
            percent = percent if stage == packets.FETCHING else 100
            if not old or (phase, _RANKS[stage], percent) > (old.phase, _RANKS[old.stage], old.percent):
                self._note(board, Standing(phase=phase, stage=stage, percent=percent))

    def on_version(self, board: int, version: int, now_s: float) -> None:
        """As a health report or a tick gives it, which makes up for a lost standing."""
        progress, old = self.progress, self.progress.standings.get(board)
        if progress.state != State.KEPT or old is None or progress.since_s is None:
            return
        is_new = (version - self.delivery.number) % HEALTH_VERSIONS == 0
        is_trial_over = (
            old.phase & packets.STEP_MASK < KEEP and now_s > progress.since_s + self.delivery.trial_s
        )
        if old.stage == packets.KEPT and not is_new:
            self._note(board, old.model_copy(update={"stage": packets.RETURNED}))
        elif old.stage != packets.KEPT and is_new and is_trial_over:
            self._note(board, old.model_copy(update={"stage": packets.KEPT}))

    def poll(self, now_s: float, silent: Collection[int] = ()) -> list[bytes]:
        """Call often. Nobody waits for the `silent` nodes."""
        progress = self.progress
        is_back = progress.polled_s is not None and abs(now_s - progress.polled_s) > ABSENT_S
        progress.polled_s = now_s
        progress.was_absent |= is_back
        if progress.since_s is None or (progress.state == State.SENDING and (self._has_news or is_back)):
            progress.since_s = now_s
        self._has_news = False
        awaited = self.delivery.boards.keys() - silent or set(self.delivery.boards)
        if progress.state == State.SENDING:
            self._await_readiness(now_s, abs(now_s - progress.since_s), awaited)
        elif progress.state == State.SWITCHING:
            self._await_trial(now_s, abs(now_s - progress.since_s), awaited)
        elif progress.state == State.KEPT:
            self._await_the_rest()
        is_due = self._advertised_s is None or abs(now_s - self._advertised_s) >= ADVERT_S
        if not is_due or (
            self.is_over and (progress.state != State.KEPT or progress.sink_phase >= self.phase)
        ):
            return []
        self._advertised_s = now_s
        size = len(self.delivery.parcel)
        left_s = (
            progress.since_s + self.delivery.countdown_s - now_s if progress.state == State.SWITCHING else 0
        )
        countdown_ms = round(1000 * min(max(left_s, 0), self.delivery.countdown_s))
        fields = pack(packets.ADVERT_FIELDS, (size, packets.page_count(size), countdown_ms))
        return [self._seal(packets.SETTLED, fields + self.delivery.links[progress.step])]

    def _await_readiness(self, now_s: float, waited_s: float, awaited: set[int]) -> None:
        ready, unfit = self.progress.boards_at(packets.READY), self.progress.boards_at(packets.UNFIT)
        if unfit - self.delivery.sent_whole or SINK in unfit or unfit >= awaited:
            self._enter(
                State.REFUSED, f"{name_some(self.delivery.boards, unfit)} cannot use it; nothing has changed"
            )
        elif self._is_quorum(ready, awaited) and (
            ready | unfit >= awaited or waited_s > self.delivery.patience_s
        ):
            self._go(now_s)

    def _await_trial(self, now_s: float, waited_s: float, awaited: set[int]) -> None:
        progress, delivery = self.progress, self.delivery
        tried = {board for board, standing in progress.standings.items() if standing.phase == self.phase}
        if self._is_quorum(tried & progress.boards_at(packets.ON_TRIAL, packets.KEPT), awaited):
            self._take_step(KEEP, now_s)
            self._enter(State.KEPT, "the network runs on it, so the boards keep it")
        elif waited_s > delivery.countdown_s + delivery.trial_s or SINK in tried & progress.boards_at(
            packets.RETURNED
        ):
            progress.failed_trials += not progress.was_absent
            if progress.failed_trials < MAX_FAILED_TRIALS and progress.step + 1 < KEEP:
                self._go(now_s)
            else:
                self._enter(State.GIVEN_UP, "the network did not come back on it, so the boards return")

    def _await_the_rest(self) -> None:
        progress, delivery = self.progress, self.delivery
        if progress.step < DONE and progress.boards_at(packets.KEPT) == delivery.boards.keys():
            progress.step, self._advertised_s = DONE, None
            self._enter(State.KEPT, "every board has it")
        elif progress.boards_at(packets.RETURNED) >= (delivery.boards.keys() - delivery.tags or {GATEWAY}):
            self._enter(State.UNDONE, "no node runs it any more")

    def _is_quorum(self, boards: set[int], awaited: set[int]) -> bool:
        """The sink, if it changes, and most of the nodes that do; or else of the tags."""
        voters = awaited - self.delivery.tags - {SINK} or (set() if SINK in awaited else awaited)
        has_most = 2 * len(boards & voters) > len(voters) or not voters
        return has_most and (SINK in boards or SINK not in awaited)

    def _go(self, now_s: float) -> None:
        self._take_step(self.progress.step + 1, now_s)
        self._enter(State.SWITCHING, f"the boards switch in {self.delivery.countdown_s:.0f} s")

    def _take_step(self, step: int, now_s: float) -> None:
        progress = self.progress
        progress.step, progress.since_s, progress.was_absent = step, now_s, False
        self._advertised_s = None

    def _enter(self, state: State, text: str) -> None:
        self.progress.state = state
        self.notices.append(Notice("update", f"update {self.delivery.number}: {text}"))

    def _note(self, board: int, standing: Standing) -> None:
        old, name, number = (
            self.progress.standings.get(board),
            self.delivery.boards[board],
            self.delivery.number,
        )
        self.progress.standings[board] = standing
        self._has_news = True
        if standing.stage == packets.KEPT and not (old and old.stage == packets.KEPT):
            self.notices.append(Notice("version", f"{name} runs version {number}"))
        elif standing.stage == packets.RETURNED:
            self.notices.append(Notice("version", f"{name} has gone back from version {number}"))

    def _seal(self, kind: int, body: bytes) -> bytes:
        return packets.seal(self._courier, kind, self.phase, GATEWAY, body)


def name_some(names: Mapping[int, str], boards: Collection[int], most: int = 12) -> str:
    more = f" and {len(boards) - most} more" if len(boards) > most else ""
    return ", ".join(names[board] for board in sorted(boards)[:most]) + more
