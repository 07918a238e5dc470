"""`swarmtrack update`: orders an update in a gateway's folder, and follows each board's progress."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn
from rich.progress import Progress as ProgressBar

from swarmtrack_protocol.serial import frames
from swarmtrack_protocol.update import packets

from ..boards.compiler import INTERPRETERS
from ..boards.node_files import node_configs, node_files, on_real_radio
from ..errors import InputError
from ..gateway.rollout import STAGE_NAMES, Progress, State, name_some
from ..gateway.saved_site import SavedSite
from ..gateway.service import Service
from ..gateway.sources.port import Port
from ..gateway.storage import privacy
from ..gateway.storage.database import FILE_NAME, Database
from ..gateway.storage.store import FolderInUseError
from ..gateway.updates import ORDER_FILE, Order, stored_progress
from ..planning.links import check_hops
from ..provision.identity_keys import read_identity_keys
from ..provision.keys import read_owner
from ..provision.site_keys import SiteKeys
from ..radios.profile import radio_profile
from ..site import Layout, Site, load_layout, load_site
from .ledger import Board, Files, Ledger, digest
from .lost_boards import keys_to_send, shut_out
from .planning import board_names, duration_text, plan_update

SINK_ANSWERS_WITHIN_S = 15
SINK_TAKES_WITHIN_S = 60
POLL_S = 0.2
NAMED_BOARDS = 24  # on larger sites the boards at each stage are counted instead


class Ordered(NamedTuple):
    order: Order | None  # None if no board differs
    remarks: list[str]  # for the user


def order_update(
    site: Site, folder: Path, overrides: Sequence[str] = (), whole: bool = False, change_key: bool = False
) -> Ordered:
    """Leave an update for the gateway on this folder, which does the rest. It returns at once.

    `overrides` are those of `set` that the site includes. An update to the same that is under way goes on.
    """
    layout, key_file = load_layout(site), site.hardware.key_file
    check_hops(site, layout)
    read_owner(key_file)  # before the ledger is touched
    if sink_format(folder) not in (None, frames.VERSION):
        raise InputError("the sink was flashed by an earlier release: flash every board once more by cable")
    with Ledger.editing(key_file) as ledger:
        keys, remarks = keys_to_send(site, ledger, change_key)
        earlier, progress = read_update(folder)
        if earlier and earlier.delivery.courier_key != keys.owner.courier_key:
            earlier = progress = None
        if progress:
            _settle(ledger, progress)
        wanted, left_out = _wanted_files(site, layout, keys, ledger, whole)
        remarks += left_out
        target = digest(repr([(board, ledger.holding(files)) for board, files in wanted.items()]).encode())
        if earlier and progress and earlier.target == target and _is_under_way(earlier, progress, whole):
            return Ordered(earlier, [*remarks, f"Update {progress.number} is under way."])
        if progress and progress.step < packets.KEEP:
            (folder / ORDER_FILE).unlink(missing_ok=True)
            ledger.note_untried(progress.number)
        first = ledger.boards[min(wanted)]
        plan = plan_update(on_real_radio(site, first.kind), layout, wanted, ledger, keys.owner, whole)
    if plan is None:
        return Ordered(None, [*remarks, "Every board is up to date."])
    order = Order(
        delivery=plan.delivery,
        site=SavedSite.of(site, layout),
        overrides=list(overrides),
        target=target,
        expected_s=plan.expected_s,
    )
    folder.mkdir(privacy.PRIVATE_FOLDER, parents=True, exist_ok=True)
    database = folder / FILE_NAME
    order.leave_in(folder, privacy.mode_of(database) if database.exists() else privacy.PRIVATE_FILE)
    return Ordered(order, [*remarks, plan.describe()])


def read_update(folder: Path) -> tuple[Order | None, Progress | None]:
    """The folder's latest order, and how far its gateway has come with it."""
    order = Order.waiting_in(folder)
    if order is None:
        return None, None
    progress = None
    if (folder / FILE_NAME).exists():
        with Database.reading(folder) as database:
            progress = stored_progress(database)
    is_begun = progress and progress.number == order.delivery.number
    return order, progress if is_begun else Progress(number=order.delivery.number)


def sink_format(folder: Path) -> int | None:
    """The serial format of the sink that a gateway on this folder has heard since it started."""
    if not (folder / FILE_NAME).exists():
        return None
    with Database.reading(folder) as database:
        version: int | None = database.meta("sink_format")
    return version


def _settle(ledger: Ledger, progress: Progress) -> None:
    ledger.number = max(ledger.number, progress.number, progress.sink_phase >> packets.STEP_BITS)
    for board, standing in progress.standings.items():
        if standing.stage == packets.KEPT:
            ledger.note_kept(board, progress.number)
        elif standing.stage in (packets.RETURNED, packets.UNFIT):
            ledger.note_failed(board, progress.number, standing.stage == packets.UNFIT)


def _is_under_way(order: Order, progress: Progress, whole: bool) -> bool:
    if whole and order.delivery.sent_whole != order.delivery.boards.keys():
        return False
    if progress.state == State.KEPT:
        return progress.step < packets.DONE and not progress.boards_at(packets.RETURNED, packets.UNFIT)
    return progress.state in (State.SENDING, State.SWITCHING)


def _wanted_files(
    site: Site, layout: Layout, keys: SiteKeys, ledger: Ledger, whole: bool
) -> tuple[dict[int, Files], list[str]]:
    names, remarks = board_names(site, layout), []
    if lost := names.keys() & ledger.shut_out.keys():
        remarks.append(f"Shut out, until another board is flashed in its place: {name_some(names, lost)}.")
        names = {board: name for board, name in names.items() if board not in lost}
    unknown = names.keys() - ledger.boards.keys()
    if whole or unknown == names.keys():
        kind = site.hardware.board
        for board in unknown:
            ledger.boards[board] = Board(
                kind=kind, interpreter=INTERPRETERS[kind], is_flashed=False, holdings=[]
            )
        if unknown:
            remarks.append(
                f"No record of {name_some(names, unknown)}: taken for {kind} boards (hardware.board)."
            )
    elif unknown:
        remarks.append(f"Left out, since never flashed from here: {name_some(names, unknown)}.")
    known = {board: ledger.boards[board] for board in sorted(names) if board in ledger.boards}
    configs, identity_keys = {}, read_identity_keys(site)
    for kind in {board.kind for board in known.values()}:
        radio_profile(on_real_radio(site, kind)).check_before_flashing()
        configs[kind] = node_configs(site, layout, kind, {each for each in known if known[each].kind == kind})
    wanted = {
        number: node_files(
            configs[board.kind][number], keys.key, board.interpreter, identity_keys, keys.owner.losses
        )
        for number, board in known.items()
    }
    return wanted, remarks


def update_site(
    site_file: str,
    folder: Path,
    port: str | None,
    whole: bool,
    wait_s: float | None,
    lost: Sequence[str] = (),
    change_key: bool = False,
) -> bool:
    """Whether every board runs the site now."""
    site = load_site(site_file)
    read_owner(site.hardware.key_file)  # before the port is touched
    if lost:
        shut_out(site, load_layout(site), lost)
        print(f"The loss is noted in {site.hardware.key_file}. Renew your copy of it.", flush=True)
    with gateway_running(site_file, folder, port):
        await_sink(folder)
        return deliver(site, folder, [], whole, wait_s, change_key)


def deliver(
    site: Site,
    folder: Path,
    overrides: Sequence[str],
    whole: bool,
    wait_s: float | None,
    change_key: bool = False,
) -> bool:
    """Through a gateway that runs. A refusal that the next order puts right is met with one."""
    for _ in (State.OUTNUMBERED, State.REFUSED, "the last try"):
        order, remarks = order_update(site, folder, overrides, whole, change_key)
        change_key = False
        print("\n".join(remarks), flush=True)
        if order is None:
            return True
        progress = follow(order, folder, wait_s)
        with Ledger.editing(site.hardware.key_file) as ledger:
            _settle(ledger, progress)
        is_done = show(order, progress)
        is_curable = progress.boards_at(packets.UNFIT) - order.delivery.sent_whole
        if not (progress.state == State.OUTNUMBERED or (progress.state == State.REFUSED and is_curable)):
            break
    return is_done


def follow(order: Order, folder: Path, wait_s: float | None) -> Progress:
    """Until the update has ended, or those that it still waits for have made no progress for long."""
    delivery, before = order.delivery, Progress(number=order.delivery.number)
    changed_s = started_s = time.monotonic()
    quiet_s = order.expected_s + delivery.patience_s + delivery.trial_s
    console = Console(highlight=False, markup=False, soft_wrap=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
    with ProgressBar(*columns, console=console, transient=True, disable=not sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=len(delivery.boards))
        while True:
            current, progress = read_update(folder)
            if current is None or progress is None or progress.number != delivery.number:
                raise InputError(f"update {delivery.number} has been replaced by another")
            now_s = time.monotonic()
            if news := _news(order, before, progress):
                changed_s = now_s
                console.print("\n".join(f"{now_s - started_s:6.0f} s  {line}" for line in news))
            if not (progress.sink_phase or progress.sink_percent) and now_s - started_s > SINK_TAKES_WITHIN_S:
                raise InputError("the sink does not take the update. Was it flashed with this key file?")
            before = progress
            stages = Counter(standing.stage for standing in progress.standings.values())
            counts = ", ".join(
                f"{stages[stage]} {name}" for stage, name in STAGE_NAMES.items() if stages[stage]
            )
            bar.update(
                task, completed=stages[packets.KEPT], description=counts or f"{progress.sink_percent}% sent"
            )
            has_ended = progress.state not in (State.SENDING, State.SWITCHING, State.KEPT)
            all_told = (
                progress.state == State.KEPT
                and len(delivery.boards) == stages[packets.KEPT] + stages[packets.UNFIT]
            )
            patience_s = delivery.patience_s if progress.state == State.KEPT else quiet_s
            is_late = now_s - changed_s > patience_s if wait_s is None else now_s - started_s >= wait_s
            if has_ended or all_told or is_late:
                return progress
            time.sleep(POLL_S)


def _news(order: Order, before: Progress, progress: Progress) -> list[str]:
    boards, at_stage = order.delivery.boards, dict[str, list[int]]()
    for board, standing in progress.standings.items():
        if standing != before.standings.get(board):
            at_stage.setdefault(str(standing), []).append(board)
    lines = [f"{stage}: {name_some(boards, some, NAMED_BOARDS)}" for stage, some in at_stage.items()]
    if progress.state == State.SWITCHING and progress.step != before.step:
        lines.append(f"the boards switch in {duration_text(order.delivery.countdown_s)}")
    return lines


def show(order: Order, progress: Progress) -> bool:
    """Whether every board has it."""
    boards, done = order.delivery.boards, progress.boards_at(packets.KEPT)
    print(f"{len(done)} of {len(boards)} boards run version {progress.number}.")
    for stage, name in STAGE_NAMES.items():
        if stage != packets.KEPT and (some := progress.boards_at(stage)):
            print(f"{name.capitalize()}: {name_some(boards, some)}.")
    if unheard := boards.keys() - progress.standings.keys():
        print(f"Not yet: {name_some(boards, unheard)}.")
    if len(done) < len(boards):
        print(OUTLOOKS[progress.state])
    return len(done) == len(boards)


_GOES_ON = "The update goes on while a gateway runs on this folder. Run this again to follow it."
OUTLOOKS = {
    State.SENDING: _GOES_ON,
    State.SWITCHING: _GOES_ON,
    State.KEPT: "Absent boards catch up when they hear the network. Run this again to look, or to retry.",
    State.GIVEN_UP: "The network did not come back on the new version, so the boards return to the old.",
    State.REFUSED: "Nothing has changed. Their files are not as recorded, or their flash is full.",
    State.OUTNUMBERED: "Nothing has changed. The network has had later updates than were recorded.",
    State.UNDONE: "The boards have been flashed since.",
}


def await_sink(folder: Path) -> int:
    """Its serial format."""
    deadline_s = time.monotonic() + SINK_ANSWERS_WITHIN_S
    while (version := sink_format(folder)) is None:
        if time.monotonic() > deadline_s:
            raise InputError(f"the sink has not answered in {SINK_ANSWERS_WITHIN_S} s. Is it plugged in?")
        time.sleep(POLL_S)
    return version


@contextmanager
def gateway_running(site_file: str, folder: Path, port: str | None) -> Iterator[None]:
    """Runs a gateway on the folder meanwhile, unless one is running there."""
    site = load_site(site_file)
    layout = load_layout(site)
    stop, ready = threading.Event(), threading.Event()

    def run() -> None:
        with ExitStack() as running, suppress(FolderInUseError):
            running.callback(ready.set)
            # A folder that does not exist yet is made only once there is a sink to fill it.
            line = None if (folder / FILE_NAME).exists() else running.enter_context(closing(Port(port)))
            while not stop.is_set():
                with Service(site, layout, folder, partial(load_site, site_file)) as service:
                    line = line or running.enter_context(closing(Port(port)))
                    ready.set()
                    line.serve(service, stop)

    with ThreadPoolExecutor(1) as pool:
        gateway = pool.submit(run)
        try:
            ready.wait()
            with suppress(TimeoutError):
                gateway.result(POLL_S)  # raises what kept it from starting
            yield
        finally:
            stop.set()
        gateway.result()
