"""Follows an update through its phases, and switches the board to its version.

The phase only rises, and only with the link of the owner's chain that proves it, so no update is taken twice.
A board tries the new version once for each go. It keeps it only when that version has rejoined the network
and then heard KEEP, which shows that it can take the next update too.

    FETCHING --the parcel is whole--> CARRYING, UNFIT, or READY once the new version is built and checked
    READY, RETURNED, ON_TRIAL --a countdown ends--> ON_TRIAL, by a restart
    ON_TRIAL --KEEP--> KEPT
    ON_TRIAL --any other restart--> RETURNED
    any --a later number--> FETCHING
"""

import json

from swarmtrack_protocol.bits import pack, unpack
from swarmtrack_protocol.kinds import GATEWAY, UPDATE_MARK_BYTES
from swarmtrack_protocol.link.beacon import NO_ROUTE
from swarmtrack_protocol.native import const
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.digests import DIGEST_BYTES, Hmac, earlier_link
from swarmtrack_protocol.update.packets import FETCHING, KEEP, KEPT, ON_TRIAL, READY, RETURNED, STEP_BITS
from swarmtrack_protocol.update.parcel import COUNT_BYTES, COUNT_FIELDS, FOLDERS, KEYS, PARCEL

from ..settings import load
from ..timers import UPDATE_TIMER
from .herald import Herald
from .schedule import INSTALL, QUIET, SWITCH, VISIT, Schedule
from .spread import Spread

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..board import UpdatePort
    from ..net.updates import Updates

_MAX_SETBACKS = const(3)  # parcels that arrive damaged, or trials after the others have kept the version
_MAX_STRANGERS_LEAD = const(64)  # phases; to check each takes a hash, and so time from tracking
_REMINDER_CALLS = const(8)  # a board that waits for the go says so again after so many times `call_ms`
# After the mark and a byte that has the agent loaded at boot: the size, the stage, the phase last tried, the
# setbacks; then the link, and the start of the keys, so that flashing voids the record.
_STORED_FIELDS = (8, 16, 8, 24, 8, 16, 8)
_STORED_BYTES = const(11)
_FLASHED_BYTES = const(18)  # of `KEYS`: the phase and its link


class Agent:
    def __init__(self, updates: "Updates", port: "UpdatePort") -> None:
        self.updates = updates
        role = self.role = updates.role
        settings = self.settings = role.settings
        self.is_tag = updates.report is None
        self.port = port
        self.schedule = Schedule(role.board)
        self._set_pace(settings.update_pace)
        self.courier = Hmac(port.read(KEYS, _FLASHED_BYTES, DIGEST_BYTES))
        self._recall()
        self.spread = Spread(self)
        self.kind = packets.SETTLED  # of its adverts
        self._building = None  # type: Iterator[None] | None
        self._is_time = self.tried == self.phase  # whether this phase's countdown is known to be over
        self.herald = Herald(self)
        self._has_announced = False
        self.schedule.plan(QUIET, self._leave, self.quiet_ms)
        if self._stored:
            self._save()
        self._install()

    def _set_pace(self, pace: "list[int]") -> None:
        """See `Settings.update_pace`."""
        self.gap_ms, self.answer_ms, self.advert_ms, self.quiet_ms, self.report_ms, self.call_ms = pace

    def _recall(self) -> None:
        settings = self.settings
        flashed = self._flashed = self.port.read(KEYS, 0, _FLASHED_BYTES)
        stored = self._stored = self.role.board.load("update") or b""
        if stored[_STORED_BYTES + DIGEST_BYTES :] == flashed:
            _, self.phase, _, self.size, self.stage, self.tried, self._setbacks = unpack(
                _STORED_FIELDS, stored
            )
            self.link = stored[_STORED_BYTES : _STORED_BYTES + DIGEST_BYTES]
        else:
            self.phase, self.link = unpack(COUNT_FIELDS, flashed)[0], flashed[COUNT_BYTES:]
            self.size = self.stage = self.tried = self._setbacks = 0
        if settings.version and settings.version == self.phase >> STEP_BITS:
            self.stage = ON_TRIAL if settings.is_on_trial else KEPT
        elif self.stage in (ON_TRIAL, KEPT):
            self.stage = RETURNED

    def _save(self) -> None:
        """Also leaves with `updates` what it needs once the agent has gone."""
        is_lacking = (self.stage == FETCHING and self.size) or self._may_try()
        if self.stage == ON_TRIAL and self._step() >= KEEP:
            is_lacking = True
        self.kind = packets.LACKING if is_lacking else packets.SETTLED
        strays = self.settings.folder + "strays.json"
        if self.stage == KEPT and self._step() == packets.DONE:
            self.port.remove(strays)
        has_strays = not self.is_tag and self.port.size(strays) > 0
        must_load = (
            has_strays or self.stage == ON_TRIAL or (not self.is_tag and (is_lacking or self.stage == READY))
        )
        fields = (self.kind, self.phase, int(must_load), self.size, self.stage, self.tried, self._setbacks)
        stored = pack(_STORED_FIELDS, fields) + self.link + self._flashed
        if stored != self._stored:
            self.role.board.store("update", stored)
            self._stored = stored
        updates = self.updates
        updates.mark, updates.has_strays = stored[:UPDATE_MARK_BYTES], has_strays
        if updates.beacons:
            updates.beacons.mark = updates.mark

    # Events.

    def on_packet(self, packet: bytes) -> bool:
        """Says whether it is authentic and whole."""
        self.role.clock.update()
        try:
            packet, voucher = packet[: -packets.VOUCHER_BYTES], packet[-packets.VOUCHER_BYTES :]
            kind, phase, sender, body = packets.unseal(self.courier, packet)
            is_trusted = self._trusts(packet, voucher)
            if kind <= packets.LACKING:
                (self._on_advert if is_trusted else self._on_strangers_advert)(kind, phase, sender, body)
            elif phase >> STEP_BITS == self.phase >> STEP_BITS:
                if kind == packets.REQUEST:
                    self.spread.on_request(body)
                elif is_trusted:
                    self.spread.on_chunk(sender, body)
        except IndexError:
            return False
        except OSError:  # the flash is full or failing
            self._drop_parcel()
            self._enter(packets.UNFIT)
        return True

    def _trusts(self, packet: bytes, voucher: bytes) -> bool:
        """Whether to take its news. A tag cannot tell, nor can a node that may have missed a new key."""
        if self.is_tag or not self.has_rejoined():
            return True
        return self.role.board.unseal(packets.VOUCHER_NONCE, packet, voucher) is not None

    def _on_strangers_advert(self, kind: int, phase: int, sender: int, body: bytes) -> None:
        """A tag's, or one under another key. Its sender is helped if it lags, but is not followed."""
        if phase > self.phase:
            if phase > self.phase + _MAX_STRANGERS_LEAD or not self._is_proved(phase, body):
                raise IndexError
            self.stir()
            self.herald.try_route()
        elif phase < self.phase or kind == packets.LACKING:
            self.stir()

    def _is_proved(self, phase: int, advert: bytes) -> bool:
        link = advert[packets.ADVERT_BYTES :]
        return len(link) == DIGEST_BYTES and earlier_link(link, phase - self.phase) == self.link

    def on_other_mark(self) -> None:
        """A neighbour's beacon shows that one of the two lags."""
        if not self._has_announced:
            self.announce()
        self.stir()

    def _on_advert(self, kind: int, phase: int, sender: int, body: bytes) -> None:
        size, pages, countdown_ms = unpack(packets.ADVERT_FIELDS, body)
        if phase > self.phase:
            if not self._is_proved(phase, body):
                raise IndexError
            self._advance(phase, body[packets.ADVERT_BYTES :])
        if phase < self.phase:
            self.stir()
            return
        if size and not self.size:
            self._drop_parcel()
            self.size = size
            self._enter(self.stage)
        if kind == self.kind and pages == self.spread.pages:
            self.herald.agreed += sender != GATEWAY  # which no node hears
        elif kind == packets.LACKING and pages <= self.spread.pages:
            self.stir()
        self.spread.on_offer(sender, pages)
        if self.stage == ON_TRIAL and self._step() >= KEEP and self.has_rejoined():
            self.port.append(self.settings.folder + "kept", [])
            self.settings.is_on_trial = False
            self._enter(KEPT)
        waits = self.schedule.waits
        if self._step() and countdown_ms != packets.NO_COUNTDOWN and not (self._is_time or SWITCH in waits):
            self.schedule.plan(SWITCH, self._on_countdown, countdown_ms)
        self._switch()

    def _advance(self, phase: int, link: bytes) -> None:
        is_new = phase >> STEP_BITS != self.phase >> STEP_BITS
        self.phase = phase
        self.link = link
        self._is_time = self._step() >= KEEP
        self.schedule.waits.pop(SWITCH, None)
        if is_new:
            self.size = self._setbacks = 0
            self._building = None
        self._enter(FETCHING if is_new else self.stage)
        if is_new and self.settings.is_on_trial:
            self.port.restart()  # the next version is built on one that was kept

    def _enter(self, stage: int) -> None:
        self.stage = stage
        self._save()
        self.announce()
        self.stir()

    def _drop_parcel(self) -> None:
        self.port.remove(PARCEL)
        self.spread = Spread(self)

    # Building and switching.

    def on_page(self) -> None:
        self.stir()
        self._install()

    def _install(self) -> None:
        if self.stage == FETCHING and self.size and not self.spread.is_wanting():
            self._building = self._build()
            self.schedule.plan(INSTALL, self._build_on, 0)

    def _build_on(self) -> None:
        try:
            for _ in self._building or ():
                self.schedule.plan(INSTALL, self._build_on, self.settings.slot_ms)
                return
        except (IndexError, OSError, ValueError):
            self._enter(packets.UNFIT)
        self._building = None
        self.port.unload(".installer")
        self._switch()

    def _build(self) -> "Iterator[None]":
        port, number = self.port, self.phase >> STEP_BITS
        installer = load("swarmtrack_firmware.update.installer", "Installer")(
            port, self.settings.folder, self._new_folder()
        )
        if not installer.is_parcel_sound(self.size):
            self._setbacks += 1
            self._drop_parcel()
            self._enter(FETCHING if self._setbacks < _MAX_SETBACKS else packets.UNFIT)
            return
        newest = max(self.settings.version, unpack(COUNT_FIELDS, self._flashed)[0] >> STEP_BITS)
        places = installer.find(self.role.id) if number > newest else None
        if places:
            own_key = port.read(KEYS, _FLASHED_BYTES + DIGEST_BYTES, DIGEST_BYTES)
            yield from installer.build(number, places, own_key)
        self._setbacks = 0
        self._enter(READY if places else packets.CARRYING)

    def _new_folder(self) -> str:
        running = self.settings.folder
        return running if self.settings.is_on_trial else FOLDERS[running == FOLDERS[0]]

    def _step(self) -> int:
        return self.phase & packets.STEP_MASK

    def has_rejoined(self) -> bool:
        """A sink has the time and a route even if it hears nobody."""
        neighbours = self.role.join.neighbours
        return bool(self.role.clock.known and neighbours.table) and (
            self.is_tag or neighbours.route.cost < NO_ROUTE
        )

    def _may_try(self) -> bool:
        step = self._step()
        if step >= KEEP:
            return self.stage in (READY, RETURNED) and self._setbacks < _MAX_SETBACKS
        return self.stage in (READY, RETURNED, ON_TRIAL) and step != packets.OFFER and self.tried < self.phase

    def _on_countdown(self) -> None:
        self._is_time = True
        self._switch()

    def _switch(self) -> None:
        if self._is_time and self._may_try():
            self._setbacks += self._step() >= KEEP
            self.tried = self.phase
            self.stage = ON_TRIAL
            self._save()
            self.port.append(self._new_folder() + "trial", [])
            self.port.restart()

    # Telling others.

    def send(self, kind: int, body: bytes, to: int = 0) -> None:
        packet = packets.seal(self.courier, kind, self.phase, self.role.id, body)
        if to == GATEWAY and self.updates.to_gateway:
            self.updates.to_gateway(packet)
            return
        board = self.role.board
        board.send(packet + board.seal(packets.VOUCHER_NONCE, packet, b""), self.settings.range)
        if self.role.sleep:
            self.role.sleep.stay_awake(2 * self.answer_ms)

    def announce(self) -> None:
        """Only a beacon reaches neighbours that sleep."""
        self._has_announced = True
        if self.updates.beacons:
            self.updates.beacons.send_soon()

    def stay(self) -> None:
        """The update is still about."""
        self.schedule.plan(QUIET, self._leave, self.quiet_ms)
        if VISIT in self.schedule.waits:
            self.schedule.plan(VISIT, self._return, self.gap_ms + 2 * self.advert_ms)
        if self.role.sleep and not self.is_tag:
            self.role.sleep.stay_awake(self.quiet_ms)

    def stir(self) -> None:
        """This board or a neighbour has news for the other."""
        self.stay()
        self.herald.stir()

    def countdown_ms(self) -> int:
        if SWITCH in self.schedule.waits:
            return self.schedule.left_ms(SWITCH)
        return 0 if self._is_time else packets.NO_COUNTDOWN

    # Boards that were left on another format or channel.

    def on_reminder(self) -> None:
        """It was loaded by its own timer: see `close`."""
        path = self.settings.folder + "strays.json"
        if self.stage == READY:
            self.stir()  # the gateway may have missed that
        else:
            self.schedule.plan(QUIET, self._leave, self.advert_ms)  # unless a stray answers
        if self.updates.has_strays:
            places = json.loads(self.port.read(path, 0, self.port.size(path)).decode())
            radio, pace = places[self.role.board.entropy() % len(places)]
            if radio:
                self._set_pace(pace)
                self.port.tune(radio)
                self.schedule.plan(VISIT, self._return, 2 * self.answer_ms)
            self.herald.advertise()

    def _return(self) -> None:
        self._set_pace(self.settings.update_pace)
        self.port.tune(None)

    def _leave(self) -> None:
        waits = self.schedule.waits
        is_telling = self.herald.untold and self.has_rejoined()
        if self.stage == ON_TRIAL or is_telling or SWITCH in waits or INSTALL in waits or VISIT in waits:
            self.schedule.plan(QUIET, self._leave, self.quiet_ms)
        else:
            self.close()

    def close(self) -> None:
        board = self.role.board
        board.cancel_timer(UPDATE_TIMER)
        if self.updates.has_strays:
            board.set_timer(UPDATE_TIMER, board.entropy() % self.call_ms)
        elif self.stage == READY and not self.is_tag:
            board.set_timer(UPDATE_TIMER, _REMINDER_CALLS * self.call_ms)
        self.updates.agent = None
        self.port.close()
