"""Bringing the gateway back to where it was: a snapshot of its state, then the frames stored since.

Where the snapshot is for another site file or version, a new tracker reads the last frames instead.
"""

import hashlib
import io
import pickle
from typing import Any

from .. import __version__
from ..site import Layout, Site
from .core import Gateway, Update
from .store import Store
from .stream import Counts
from .watch import NodeState, Watch

SNAPSHOT_EVERY_FRAMES = 2000

# A folder may come from anyone, so a snapshot can build plain data and the gateway's own state, and no more.
_OWN_MODULES = ("swarmtrack.gateway.trackers.", "swarmtrack.site.", "swarmtrack_protocol.")
_OWN_NAMES = {
    f"swarmtrack.{name}"
    for name in ("units", "gateway.core", "gateway.stream", "gateway.tracker", "gateway.watch")
}
_DATA = {
    *("collections.deque", "collections.OrderedDict", "collections.defaultdict", "collections.Counter"),
    *("builtins.list", "builtins.dict", "builtins.set", "builtins.int", "builtins.float", "builtins.range"),
    *("pathlib.PosixPath", "pathlib.WindowsPath", "pathlib._local.PosixPath", "pathlib._local.WindowsPath"),
    *("numpy.ndarray", "numpy.dtype", "numpy._core.multiarray._reconstruct", "numpy._core.multiarray.scalar"),
    *("numpy.random._pickle.__generator_ctor", "numpy.random._pickle.__bit_generator_ctor"),
    *("numpy.random._pcg64.PCG64", "numpy.random.bit_generator.SeedSequence"),
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence",
    *("scipy.spatial._kdtree.KDTree", "scipy.spatial._ckdtree.cKDTree"),
}


class _Unpickler(pickle.Unpickler):
    tracker_module = ""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" in _DATA:
            return super().find_class(module, name)
        if module in _OWN_NAMES or module == self.tracker_module or module.startswith(_OWN_MODULES):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not part of a gateway's state")


def save(store: Store, gateway: Gateway, watch: Watch) -> None:
    try:
        state = pickle.dumps((gateway, watch), protocol=4)
    except (pickle.PicklingError, AttributeError, TypeError):
        state = None  # a plug-in's tracker need not stop the gateway
    store.put_snapshot(_digest(gateway.site, gateway.layout), state)


def load(state: bytes, tracker_module: str) -> tuple[Gateway, Watch] | None:
    unpickler = _Unpickler(io.BytesIO(state))
    unpickler.tracker_module = tracker_module
    try:
        gateway, watch = unpickler.load()
    except Exception:  # noqa: BLE001 (a damaged pickle can raise anything)
        return None
    return gateway, watch


def recover(store: Store, site: Site, layout: Layout) -> tuple[Gateway, Watch, int]:
    """The gateway and its watch as at the last commit, and how many frames had to be read again."""
    gateway, watch = Gateway(site, layout), Watch(site, layout)
    after_frame, state = store.snapshot(_digest(site, layout))
    loaded = load(state, type(gateway.tracker).__module__) if state else None
    if loaded:
        gateway, watch = loaded
    else:
        after_frame = max(0, store.last_frame_id - SNAPSHOT_EVERY_FRAMES)
    for frame in store.frames_after(after_frame):
        if frame.site != gateway.stream.site:
            if gateway.period is not None:
                gateway, watch = Gateway(site, layout), Watch(site, layout)
            continue
        update = Update()
        gateway.stream.restore(frame)
        gateway.apply(frame, update)
        watch.observe(update)
    if progress := store.meta("progress"):
        gateway.stream.counts = Counts(**progress["counts"])
        if not loaded and progress["time_s"] is not None:
            if progress["time_s"] != gateway.time_s:
                watch = Watch(site, layout)  # its times are those of another origin
            gateway.carry_on(progress["time_s"], progress["utc_s"])
            _recall_health(store, watch, gateway.time_s)
    gateway.stream.dated_s = None
    gateway.stream.reset_line()
    if loaded:
        return gateway, watch, store.last_frame_id - after_frame
    save(store, gateway, watch)
    return gateway, watch, 0


def _recall_health(store: Store, watch: Watch, now_s: float) -> None:
    for health in store.latest_health():
        if health.node in watch.nodes and not watch.nodes[health.node].health:
            watch.nodes[health.node] = NodeState(health.node, health)
    watch.listening_since_s = now_s


def _digest(site: Site, layout: Layout) -> str:
    facts = [__version__, site.model_dump_json(), *layout.names]
    digest = hashlib.sha256("\0".join(facts).encode())
    for column in (layout.ids, layout.xy_m, layout.z_m, layout.heading_deg, layout.sensor):
        digest.update(column.tobytes())
    return digest.hexdigest()
