"""Against a real Mosquitto."""

import functools
import json
import re
import signal
import socket
import subprocess
from contextlib import ExitStack

import jinja2
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from swarmtrack.gateway.outputs import mqtt
from swarmtrack.gateway.outputs.mqtt import Publisher, slug
from swarmtrack.gateway.service import Service
from swarmtrack.site import load_layout, load_site
from tests.host.gateway.rig import Bench, stored_time_s, wait_for
from tests.host.gateway.timed import texts
from tests.toolchain import program

NAME = 'Küche/+/# {{ 1 }} "x"'


class Broker:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.config = folder / "mosquitto.conf"
        self.config.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\n")
        self.start()

    def start(self):
        self.process = subprocess.Popen([program("mosquitto"), "-c", self.config], stderr=subprocess.DEVNULL)
        wait_for(self._subscribe)

    def _subscribe(self):
        self.messages, self.latest = [], {}
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = self._take
        try:
            client.connect("127.0.0.1", self.port)
        except ConnectionError:
            return False
        client.subscribe("#")
        client.publish("subscribed", "yes")
        client.loop_start()
        return wait_for(lambda: "subscribed" in self.latest)

    def _take(self, _client, _data, message):
        self.latest[message.topic] = message.payload.decode()
        self.messages.append((message.topic, message.payload.decode()))

    def stop(self):
        self.client.disconnect()
        self.process.kill()
        self.process.wait()

    def entities(self):
        """Each discovered entity's state, worked out as Home Assistant does."""
        states = {}
        for topic, text in list(self.latest.items()):
            if topic.startswith("homeassistant/"):
                assert re.fullmatch(r"homeassistant/\w+/[\w-]+/[\w-]+/config", topic, re.ASCII)
                config = json.loads(text)
                if (
                    self.latest.get(config["availability_topic"]) == "online"
                    and config["state_topic"] in self.latest
                ):
                    value = json.loads(self.latest[config["state_topic"]])
                    states[config["name"]] = rendered(config["value_template"]).render(value_json=value)
        return states


rendered = functools.cache(jinja2.Template)


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def site_file(recorded, broker):
    zone = f"[[zones]]\nname = '{NAME}'\ncentre_m = [50, 50]\nradius_m = 99\n"
    return recorded.site_with(f'{zone}[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\n', "mqtt")


@pytest.fixture
def service(recorded, site_file, out, broker):
    site = load_site(site_file)
    with ExitStack() as running:
        service = running.enter_context(Service(site, recorded.layout, out))
        service.attach(running.enter_context(Publisher(site, recorded.layout, earlier_targets=[77])))
        wait_for(lambda: "swarmtrack/status" in broker.latest)
        yield service


def test_names_become_distinct_plain_topic_levels():
    names = ["hall", "Hall", "hall ", "a/b", "a+b", "a_b", "#", "+", "台所", "寝室", NAME]
    assert len(set(map(slug, names))) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]+", slug(name)) for name in names)
    assert slug("hall") == "hall"


def test_home_assistant_sees_zones_targets_and_batteries(service, broker, recorded):
    for line in recorded.serial.splitlines(keepends=True):
        service.feed(line, 1e9)
    wait_for(
        lambda: sum(topic == "swarmtrack/target/1/position" for topic, _ in broker.messages) == service.rows
    )
    entities = broker.entities()
    assert (entities[NAME], entities["Node 5 battery"]) == ("ON", "100")
    assert entities["Target 1 zone"] == service.watch.targets[1].zones[-1]
    assert entities["Target 77 zone"] == "away"
    assert len(entities) == 200 + 2 + 2
    wait_for(
        lambda: any(
            json.loads(text)["zone"] == NAME for topic, text in broker.messages if topic.endswith("event")
        )
    )
    service.note("disconnected", "gone", "not connected")
    wait_for(lambda: broker.latest["swarmtrack/status"] == "offline")


def test_a_frozen_then_dead_broker_stalls_nothing_and_gets_the_state_back(service, broker, recorded, out):
    bench = Bench(recorded)
    broker.process.send_signal(signal.SIGSTOP)
    service.feed(bench.take(40), 1e9)
    broker.stop()
    service.feed(bench.take(60), 1e9)
    service.commit()
    assert stored_time_s(out) > 100
    broker.start()
    wait_for(lambda: broker.entities().get("Target 1 zone") == "away")
    wait_for(lambda: broker.entities().get(NAME) == "OFF")


def test_a_killed_gateway_shows_as_offline(start_gateway, site_file, broker, recorded, cable):
    gateway, bench = start_gateway(site=site_file), Bench(recorded)
    wait_for(lambda: broker.latest.get("swarmtrack/status") == "online", lambda: cable.exchange(bench))
    gateway.kill()
    wait_for(lambda: broker.latest["swarmtrack/status"] == "offline")


def test_what_an_earlier_site_file_left_on_the_broker_is_withdrawn(recorded, site_file, broker, out):
    before = load_site(site_file)
    with Service(before, recorded.layout, out) as service, Publisher(before, recorded.layout) as publisher:
        service.attach(publisher)
        service.feed(Bench(recorded).take(20), 1e9)
        wait_for(lambda: broker.entities().get(NAME) == "ON")
    bystanders = {"swarmtrack/barn/zone/pen": "{}", "homeassistant/sensor/barn/zone_pen/config": "{}"}
    for topic, text in bystanders.items():
        broker.client.publish(topic, text, retain=True, qos=1).wait_for_publish()

    after = load_site(site_file, {"zones.1.name": "lounge", "nodes.count": 199, "nodes.field_m": [100, 100]})
    layout = load_layout(after)
    with Service(after, layout, out.with_name("new")) as service, Publisher(after, layout) as publisher:
        service.attach(publisher)
        gone = [topic for topic in broker.latest if slug(NAME) in topic or re.search("node.200", topic)]
        assert len(gone) == 4
        wait_for(lambda: not any(broker.latest[topic] for topic in gone))
        wait_for(lambda: json.loads(broker.latest["swarmtrack/target/1/zone"])["zone"] == "away")
        wait_for(lambda: "swarmtrack/zone/lounge" in broker.latest)
    assert all(broker.latest[topic] for topic in [*bystanders, "swarmtrack/zone/west", "swarmtrack/node/199"])


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("MAX_WAITING_EVENTS", 1, "can wait for the broker"), ("MAX_ANNOUNCED_TARGETS", 0, "is withdrawn")],
)
def test_a_full_table_is_counted_and_is_one_event(
    recorded, site_file, broker, out, monkeypatch, limit, value, words
):
    monkeypatch.setattr(mqtt, limit, value)
    broker.process.send_signal(signal.SIGSTOP)
    site = load_site(site_file)
    with Service(site, recorded.layout, out) as service, Publisher(site, recorded.layout) as publisher:
        service.attach(publisher)
        for line in recorded.serial.splitlines(keepends=True):
            service.feed(line, 1e9)
        broker.process.send_signal(signal.SIGCONT)
    assert service.gateway.stream.counts.overflow > 1
    assert [words in text for text in texts(out, "limit reached")] == [True]
