"""Phones by their keys, and the list of beacons: from the commands, through built files, to a gateway."""

import base64
import os
import pty
import random
import re
import stat
import time
import tty
from contextlib import closing, suppress

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from typer.testing import CliRunner

from swarmtrack.boards.build import write_build
from swarmtrack.boards.node_files import node_configs
from swarmtrack.cli import create_app
from swarmtrack.errors import InputError
from swarmtrack.gateway.service import Service
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.identity_keys import read_identity_keys
from swarmtrack.provision.keys import read_key, read_owner
from swarmtrack.sensors.driver_table import parse_identity_key
from swarmtrack.site import dump_site, load_layout, load_site
from swarmtrack.updating.beacon_list import list_beacons
from swarmtrack_firmware.drivers.identities import Identities
from tests.firmware.air import ESP32, Air
from tests.firmware.test_drivers import IBEACON, UUID

# Bluetooth Core 5.4, Vol 3, Part H, D.7.
KEY = bytes.fromhex("ec0234a357c8ad05341010a60a397d9b")
ADDRESS = "708194" + "0dfbaa"
WATCH_KEY = bytes(range(16))
PUBLIC, RANDOM = 0, 1


def encrypted(key, block):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(bytes(block))


def run(*arguments, text=None):
    return CliRunner().invoke(create_app(arguments[0]), [*map(str, arguments)], text, catch_exceptions=False)


@pytest.fixture
def site_file(tmp_path):
    create_site(tmp_path / "site", "beacon", rooms_only=True)
    path = tmp_path / "site" / "site.toml"
    changes = {
        "sensor.driver.addresses": {"1": "C3:00:00:12:34:56", "2": "irk", "3": "IRK"},
        "tags": [{"id": 2, "name": "Ann"}],
    }
    path.write_text(dump_site(load_site(path, changes)))
    return path


@pytest.mark.parametrize(
    "text",
    [
        KEY.hex(),
        f"irk:{KEY.hex()}\n",
        KEY.hex(":").upper(),
        ", ".join(map("0x{:02x}".format, KEY)),
        base64.b64encode(KEY[::-1]).decode(),
        f"<data>{base64.b64encode(KEY[::-1]).decode()}</data>",
    ],
)
def test_a_key_is_read_as_people_get_it(text):
    assert parse_identity_key(text) == KEY


def test_no_message_quotes_a_key(site_file):
    attempts = [
        lambda: run("phone", site_file, 2, text=KEY.hex()[:-1]),
        lambda: load_site(site_file, {"sensor.driver.addresses": {"2": KEY.hex()}}),
        lambda: load_site(site_file, {"sensor.driver.addresses": {"2": f"irk:{KEY.hex()[:-1]}"}}),
        lambda: run("build", site_file, "--board", "esp32", "--out", site_file.with_name("build")),
    ]
    site_file.with_name("phones.key").write_text(f"2 {KEY.hex()}0\n")
    for attempt in attempts:
        with pytest.raises(InputError, match="key") as refusal:
            attempt()
        assert KEY.hex()[:8] not in str(refusal.value).lower()


def test_a_stranger_is_seldom_tried_twice():
    class Aes:
        uses = 0

        def encrypt(self, block, into):
            self.uses += 1
            into[:] = encrypted(KEY, block)

    aes, chance = Aes(), random.Random(0)
    identities = Identities([(2, aes)])
    strangers = [b"\x55" + chance.randbytes(5) for _ in range(300)]
    for _ in range(10):
        assert not any(map(identities.tag_of, strangers))
        assert identities.tag_of(bytes.fromhex(ADDRESS)) == 2
    assert aes.uses < 3000 / 3


def test_boards_follow_a_phone_and_list_what_they_hear(site_file, tmp_path):
    run("phone", site_file, 2, text=KEY.hex())
    with pytest.raises(InputError, match="tag 3 has no key"):
        run("build", site_file, "--board", "esp32", "--out", tmp_path / "build")
    run("phone", site_file, 3, text=WATCH_KEY[::-1].hex())
    assert stat.S_IMODE(site_file.with_name("phones.key").stat().st_mode) == 0o600
    assert "phones.key" in site_file.with_name(".gitignore").read_text()
    site = load_site(site_file)
    identity_keys = read_identity_keys(site)
    configs = node_configs(site, load_layout(site), "esp32", {0, 1, 2})
    keys = site.hardware.key_file
    write_build(
        configs, read_key(keys), ESP32.interpreter, tmp_path / "build", read_owner(keys), 0, identity_keys
    )

    def adverts(dbm):
        stranger = [RANDOM, "7081940dfbab", -30, "020106"]
        fixed = [PUBLIC, "4c65a8000001", -70, "020106"]
        watch = [RANDOM, "414243" + encrypted(WATCH_KEY, bytes(13) + b"ABC")[-3:].hex(), dbm - 1, ""]
        return [
            [RANDOM, ADDRESS, dbm, "020106"],
            watch,
            [RANDOM, "550000000001", dbm - 2, IBEACON],
            stranger,
            fixed,
        ]

    air, (gateway_end, sink_end) = Air(ESP32, lambda *_: -50, 600), pty.openpty()
    tty.setraw(sink_end)
    os.set_blocking(gateway_end, False)
    with closing(air), Service(site, load_layout(site), tmp_path / "live") as service:
        for node, heard in enumerate([[], adverts(-85), adverts(-55)]):
            # Beside Bluetooth, power saving stays on. ESP-IDF gives ESP-NOW a wake window that never closes.
            faults = {"adverts": heard, "stays_awake": True}
            air.power_on(node, tmp_path / "build" / f"node-{node}", faults, None if node else sink_end)
        started_s = time.time()
        for second in range(45):
            air.run(1)
            with suppress(BlockingIOError):
                service.feed(os.read(gateway_end, 1 << 16), started_s + second)
        service.commit()
        phone = service.watch.presence.whereabouts()[2]
        listing = list_beacons(str(site_file), tmp_path / "live", str(tmp_path / "no port"), 0)
    os.close(gateway_end)
    os.close(sink_end)
    assert (phone.name, phone.room, {*service.watch.targets}) == ("Ann", "kitchen", {2, 3})
    assert [re.split(r"\s\s+", line) for line in listing.splitlines()[1:-1]] == [
        ["by its key", "phone", "-55", "2", "kitchen", "2", "2 Ann"],
        ["by its key", "phone", "-56", "2", "kitchen", "2", "3"],
        [f"{UUID}/1/258", "iBeacon", "-57", "2", "kitchen", "2"],
        ["4C:65:A8:00:00:01", "fixed address", "-70", "2", "kitchen", "2"],
    ]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    forms = (KEY, KEY.hex().encode())
    holders = [path for path in files if any(form in path.read_bytes() for form in forms)]
    assert sorted(str(path.relative_to(tmp_path)) for path in holders) == [
        "build/node-1/site.key",
        "build/node-2/site.key",
        "site/phones.key",
    ]
