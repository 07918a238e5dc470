"""A built node takes updates on a real file system, and then starts from the flash as it was at each write.

usage: power_cuts.py PLAN.json. `tests/firmware/power_cuts.py` describes the plan and the result.
"""

import json
import os
import sys
from binascii import unhexlify
from hashlib import sha256

import vfs
import world
from cryptolib import aes

with open(sys.argv[1]) as file:
    PLAN = json.load(file)
PATH = list(sys.path)
sys.path.insert(0, PLAN["sink"])
from swarmtrack_firmware.ports.ccm import Ccm  # noqa: E402
from swarmtrack_firmware.roles.sink import Sink  # noqa: E402
from swarmtrack_firmware.settings import Settings  # noqa: E402
from swarmtrack_protocol.bits import pack, unpack  # noqa: E402
from swarmtrack_protocol.kinds import STANDING_BYTES  # noqa: E402
from swarmtrack_protocol.update import packets  # noqa: E402
from swarmtrack_protocol.update.digests import Hmac  # noqa: E402

FLASH_BYTES = 1536 * 1024
GIVE_UP_US = 1_000_000_000
MAX_BOOTS = 40
IS_LITTLEFS = PLAN["file_system"] == "VfsLfs2"
FILE_SYSTEM = getattr(vfs, PLAN["file_system"])


class Stop(BaseException):
    """main.py lets it through."""


class GiveUp(BaseException):
    pass


class Flash:
    """The block device and the NVS. `log` has every write to either, and the network's step then."""

    block_bytes = 4096 if IS_LITTLEFS else 512

    def __init__(self, data, records):
        self.data, self.values, self.log = bytearray(data), dict(records), None

    def readblocks(self, block, buffer, offset=0):
        start = block * self.block_bytes + offset
        buffer[:] = memoryview(self.data)[start : start + len(buffer)]

    def writeblocks(self, block, buffer, offset=0):
        for start in range(0, len(buffer), self.block_bytes):
            self.write(
                block * self.block_bytes + offset + start, bytes(buffer[start : start + self.block_bytes])
            )

    def ioctl(self, operation, block):
        if operation == 6:
            self.write(block * self.block_bytes, b"\xff" * self.block_bytes)
        return {4: FLASH_BYTES // self.block_bytes, 5: self.block_bytes}.get(operation, 0)

    def commit(self):
        self.write(None, dict(self.values))

    def write(self, start, data):
        if start is None:
            self.values = dict(data)
        else:
            self.data[start : start + len(data)] = data
        if self.log is not None:
            self.log.append((start, data, network.number, network.step))


class SinkBoard:
    """Under a real sink, which takes no part in the update."""

    def __init__(self, settings):
        self.timers, self.records = {}, {}
        ccm = Ccm(aes, unhexlify(PLAN["key"]))
        self.seal, self.unseal, self.encrypt_block = ccm.seal, ccm.unseal, ccm.encrypt_block
        self.load = self.records.get
        sink = self.sink = Sink(self, Settings(settings))
        sink.link.on_other = sink.updates.on_mark = sink._tick = lambda *_: None
        sink.deliver = lambda _, payload: network.on_report(payload)
        sink.start()

    def now_ms(self):
        return world.now_us // 1000 & 0x3FFFFFFF

    def set_timer(self, timer, delay_ms):
        self.timers[timer] = world.now_us + 1000 * delay_ms

    set_timeout = set_timer

    def cancel_timer(self, timer):
        self.timers.pop(timer, None)

    def send(self, packet, reach, restamp=None):
        transmit(packet)

    def entropy(self):
        return int.from_bytes(os.urandom(3), "big")

    def list_files(self):
        return []

    def __getattr__(self, name):
        return lambda *_: 0


def transmit(packet):
    world.arrivals.append((world.now_us, world.now_us + 2000, 0, -60, packet))


class Network:
    """A sink for each wire format, and a neighbour that serves an update and leads through its steps."""

    def __init__(self):
        self.sinks = [SinkBoard(settings) for settings in PLAN["sinks"]]
        self.courier = Hmac(unhexlify(PLAN["courier_key"]))
        self.begin(0, 0)

    def begin(self, number, step):
        self.number, self.step, self.advert_us, self.step_us = number, step, 0, world.now_us
        if number:
            with open(PLAN["updates"][number - 1]["parcel"], "rb") as file:
                self.parcel = file.read()

    def take_step(self, step):
        self.step, self.advert_us, self.step_us = step, 0, world.now_us

    def on_report(self, payload):
        if len(payload) == STANDING_BYTES:
            _, phase, stage, _ = unpack(packets.STANDING_FIELDS, payload)
            if phase == self.number * 8 + self.step and self.step < packets.KEEP:
                self.take_step({packets.READY: 1, packets.ON_TRIAL: packets.KEEP}.get(stage, self.step))

    def send(self, kind, body):
        packet = packets.seal(self.courier, kind, self.number * 8 + self.step, 2, body)
        transmit(packet + self.sinks[0].seal(packets.VOUCHER_NONCE, packet, b""))

    def hear(self, packet):
        for board in self.sinks:
            board.sink.on_packet(packet)
        if packet[0] == packets.REQUEST:
            body = packets.unseal(self.courier, packet[: -packets.VOUCHER_BYTES])[3]
            _, page, wanted, _ = unpack(packets.REQUEST_FIELDS, body)
            for place in [place for place in range(8) if wanted >> place & 1][:4]:
                start = page * packets.PAGE_BYTES + place * packets.CHUNK_BYTES
                chunk = self.parcel[start : start + packets.CHUNK_BYTES]
                self.send(packets.CHUNK, pack(packets.CHUNK_FIELDS, (page, place)) + chunk)

    def run(self):
        while world.sent:
            self.hear(world.sent.pop(0)[2])
        for board in self.sinks:
            for timer in [timer for timer, due_us in board.timers.items() if due_us <= world.now_us]:
                board.cancel_timer(timer)
                board.sink.on_timer(timer)
        if 0 < self.step < packets.KEEP and world.now_us - self.step_us > 60_000_000:
            self.take_step(self.step + 1)
        if self.number and world.now_us >= self.advert_us:
            self.advert_us = world.now_us + 2_000_000
            link = unhexlify(PLAN["updates"][self.number - 1]["links"][self.step])
            fields = (len(self.parcel), packets.page_count(len(self.parcel)), 0)
            self.send(packets.SETTLED, pack(packets.ADVERT_FIELDS, fields) + link)


def wait(microseconds, or_packet=False, wait=world.wait):
    until_us = world.now_us + microseconds
    while True:
        network.run()
        is_coming = or_packet and world.arrivals
        wait(max(0, min(until_us - world.now_us, 200_000)), or_packet)
        if is_coming or world.now_us >= until_us:
            return


def mount(device):
    global flash  # noqa: PLW0603
    flash = device
    os.chdir("/")
    if any(entry[1] == "/flash" for entry in vfs.mount()):
        vfs.umount("/flash")
    vfs.mount(FILE_SYSTEM(device), "/flash")
    os.chdir("/flash")


def run_until(is_done, boots):
    """Start main.py, again after each reset. Adds the version of each boot that gets as far as its loop."""
    deadline_us = world.now_us + GIVE_UP_US

    def feed(_):
        world.watchdog.fed_us = world.now_us
        node = world.node
        if boots[-1] is None:
            boots[-1] = node.settings.version
        if is_done(node):
            raise Stop
        if world.now_us > deadline_us:
            raise GiveUp(boots, network.number, network.step, flash.values)

    world.Watchdog.feed = feed
    while len(boots) < MAX_BOOTS:
        for name in [name for name in sys.modules if name.startswith("swarmtrack") or name == "main"]:
            del sys.modules[name]
        sys.path[:] = [""] + PATH
        world.watchdog = world.radio = None
        boots.append(None)
        try:
            __import__("main").main()
        except SystemExit:
            mount(flash)
        except Stop:
            return world.node
    raise AssertionError("it never happened; the boots were %s" % boots)


def has_rejoined(node):
    return node.clock.known and node.routes.route.parent


def has_kept(node):
    return has_rejoined(node) and node.settings.version == network.number and not node.settings.is_on_trial


def check_files(node):
    for path, digest in PLAN["versions"][node.settings.version].items():
        with open(node.settings.folder + path, "rb") as file:
            assert sha256(file.read()).digest() == unhexlify(digest), path


def flash_by_cable():
    device = Flash(b"\xff" * FLASH_BYTES, {})
    FILE_SYSTEM.mkfs(device)
    mount(device)
    for path in PLAN["flashed"]:
        parts = path.split("/")
        for depth in range(1, len(parts)):
            if parts[depth - 1] not in os.listdir("/flash/" + "/".join(parts[: depth - 1])):
                os.mkdir("/".join(parts[:depth]))
        with open(PLAN["node"] + "/" + path, "rb") as source, open(path, "wb") as file:
            file.write(source.read())


def cut_at_each_write(image, log):
    """The write under way is half done on littlefs, which promises to outlast that."""
    came_up = []
    for index, (start, data, number, step) in enumerate(log):
        if index % PLAN["every"] == 0 or len(log) - index <= PLAN["last"]:
            device = Flash(image.data, image.values)
            if IS_LITTLEFS and start is not None:
                device.write(start, data[: len(data) // 2])
            mount(device)
            network.begin(number, step)
            boots = []
            check_files(run_until(has_rejoined, boots))
            assert None not in boots and set(boots) <= {number - 1, number}, (index, boots)
            came_up.append(boots[0] == number)
            if not has_kept(world.node):
                check_files(run_until(has_kept, boots))
        image.write(start, data)
    return came_up


def main():
    flash_by_cable()
    run_until(has_rejoined, [])
    image, boots = Flash(flash.data, flash.values), []
    flash.log = []
    for number in range(1, len(PLAN["updates"]) + 1):
        network.begin(number, 0)
        if PLAN["every"]:
            node = run_until(has_kept, boots)
        else:
            end_us = world.now_us + 1_000_000 * PLAN["seconds"]
            node = run_until(lambda node: world.now_us > end_us and has_rejoined(node), boots)  # noqa: B023
        check_files(node)
    log = flash.log
    came_up = cut_at_each_write(image, log) if PLAN["every"] else []
    print(
        "\n"
        + json.dumps({"boots": boots, "writes": len(log), "old": came_up.count(False), "new": sum(came_up)})
    )


def NotedNode(board, settings):  # noqa: N802
    """Stands for the role in node.json, and is named like a sensing one."""
    world.node = __import__("swarmtrack_firmware.roles.node", None, None, ("Node",)).Node(board, settings)
    return world.node


flash = None
world.Nvs = lambda: flash
world.wait = wait
world.has_heap_grown = bool  # this heap holds the flash too
network = Network()
main()
