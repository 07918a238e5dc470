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

from swarmtrack.gateway.core import Final
from swarmtrack.gateway.line.stream import Counts
from swarmtrack.gateway.outputs import broker as broker_module
from swarmtrack.gateway.outputs import mqtt
from swarmtrack.gateway.outputs.home_assistant import slug
from swarmtrack.gateway.outputs.mqtt import Publisher
from swarmtrack.gateway.presence.targets import Presence
from swarmtrack.gateway.service import LISTENING, News, Service
from swarmtrack.site import load_layout, load_site
from swarmtrack.tracking.rows import Row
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

    def zone_of(self, target):
        return json.loads(self.latest.get(f"swarmtrack/target/{target}/zone") or "{}").get("zone")

    def retained(self):
        """The topics that a new subscriber gets."""
        self.client.disconnect()
        self._subscribe()
        return {*self.latest} - {"subscribed"}

    def entities(self):
        """Each discovered entity's state, worked out as Home Assistant does."""
        states = {}
        for topic, text in list(self.latest.items()):
            if topic.startswith("homeassistant/") and text:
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
    zone = f"[[zones]]\nname = '{NAME}'\ncentre_m = [50, 50]\nradius_m = 99\n[presence]\naway_s = 3\n"
    return recorded.site_with(f'{zone}[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\n', "mqtt")


@pytest.fixture
def service(recorded, site_file, out, broker):
    site = load_site(site_file)
    with ExitStack() as running:
        service = running.enter_context(Service(site, recorded.layout, out))
        service.attach(running.enter_context(Publisher(site, recorded.layout)))
        wait_for(lambda: "swarmtrack/status" in broker.latest)
        yield service


def test_names_become_distinct_plain_topic_levels():
    names = ["hall", "Hall", "hall ", "a/b", "a+b", "a_b", "#", "+", "台所", "寝室", NAME]
    assert len(set(map(slug, names))) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]+", slug(name)) for name in names)
    assert slug("hall") == "hall"


def test_home_assistant_sees_zones_and_batteries_but_no_anonymous_target(service, broker, recorded):
    for line in recorded.serial.splitlines(keepends=True):
        service.feed(line, 1e9)
    wait_for(
        lambda: sum(topic == "swarmtrack/target/1/position" for topic, _ in broker.messages) == service.rows
    )
    entities = broker.entities()
    reported = next(node for node, state in service.watch.nodes.items() if state.health)
    assert (entities[NAME], entities[f"Node {reported} battery"]) == ("ON", "100")
    assert broker.zone_of(1) == service.watch.targets[1].zones[-1]
    assert len(entities) == 200 + 2
    wait_for(
        lambda: any(
            json.loads(text)["zone"] == NAME for topic, text in broker.messages if topic.endswith("event")
        )
    )
    service.note("disconnected", "gone", "not connected")
    wait_for(lambda: broker.latest["swarmtrack/status"] == "offline")


def test_a_named_tag_has_a_tracker_and_a_room_and_a_passer_by_leaves_nothing(broker):
    rooms = [{"name": NAME, "corners_m": [[0, 0], [9, 0], [9, 9]]}]
    settings = {"nodes.count": 1, "rooms": rooms, "presence.away_s": 5}
    settings["mqtt"] = {"host": "127.0.0.1", "port": broker.port}
    site = load_site("walk", settings | {"tags": [{"id": 7, "name": "{{ Ann }}"}]})
    presence = Presence(site, load_layout(site))

    def tell(time_s, *targets):
        rows = [Row.without_place(target, target == 7)._replace(room=NAME) for target in targets]
        track = [Final(time_s, rows)]
        events = presence.follow(track[0])
        publisher.tell(
            News(time_s, None, LISTENING, Counts(), track, events, [], presence.whereabouts(), None)
        )

    def wait_until(*states):
        names = ("{{ Ann }}", "{{ Ann }} room", NAME, f"{NAME} count")
        wait_for(lambda: broker.entities() == dict(zip(names, states, strict=True)))

    with Publisher(site, load_layout(site)) as publisher:
        tell(0)
        wait_until("not_home", "away", "OFF", "0")
        before = broker.retained()
        tell(1, 7, 70_000)
        wait_until("home", NAME, "ON", "2")
        tracker = json.loads(broker.latest["homeassistant/device_tracker/swarmtrack/target_7/config"])
        state = json.loads(broker.latest[tracker["json_attributes_topic"]])
        attributes = rendered(tracker["json_attributes_template"]).render(value_json=state)
        assert json.loads(attributes) == {"in_zones": ["zone.home"]}
        wait_for(lambda: "{{ Ann }} entered " + NAME in [event["text"] for event in told_events(broker)])
        tell(6)
        wait_until("not_home", "away", "OFF", "0")
        assert broker.zone_of(70_000) == "away"
        assert broker.retained() == before

    site = load_site("walk", settings | {"rooms": []})
    presence = Presence(site, load_layout(site))
    with Publisher(site, load_layout(site)) as publisher:
        tell(0)
        wait_for(lambda: not [topic for topic in broker.retained() if re.search("room|target", topic)])


def test_a_node_on_mains_has_no_battery(broker):
    site = load_site("home", {"mqtt": {"host": "127.0.0.1", "port": broker.port}})
    layout = load_layout(site)
    layout.stated_battery_j[3] = 1000
    with Publisher(site, layout) as publisher:
        publisher.tell(News(0, None, LISTENING, Counts(), [], [], [], {}, None))
        wait_for(lambda: broker.latest.get("swarmtrack/status") == "online")
        wait_for(lambda: [topic for topic in broker.retained() if "/node_3/" in topic])
    assert len([topic for topic in broker.retained() if "/node_" in topic]) == 1


def told_events(broker):
    return [json.loads(text) for topic, text in broker.messages if topic == "swarmtrack/event"]


def test_a_frozen_then_dead_broker_stalls_nothing_and_gets_the_state_back(service, broker, recorded, out):
    bench = Bench(recorded)
    broker.process.send_signal(signal.SIGSTOP)
    service.feed(bench.take(40), 1e9)
    broker.stop()
    service.feed(bench.take(60), 1e9)
    service.commit()
    assert stored_time_s(out) > 100
    broker.start()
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
        wait_for(lambda: broker.zone_of(1) == "away")
        wait_for(lambda: "swarmtrack/zone/lounge" in broker.latest)
    assert all(broker.latest[topic] for topic in [*bystanders, "swarmtrack/zone/west", "swarmtrack/node/199"])


@pytest.mark.parametrize(
    ("module", "limit", "value", "words"),
    [
        (broker_module, "MAX_WAITING_EVENTS", 1, "can wait for the broker"),
        (mqtt, "MAX_ANNOUNCED_TARGETS", 0, "is withdrawn"),
    ],
)
def test_a_full_table_is_counted_and_is_one_event(
    recorded, site_file, broker, out, monkeypatch, module, limit, value, words
):
    monkeypatch.setattr(module, limit, value)
    broker.process.send_signal(signal.SIGSTOP)
    site = load_site(site_file)
    with Service(site, recorded.layout, out) as service, Publisher(site, recorded.layout) as publisher:
        service.attach(publisher)
        for line in recorded.serial.splitlines(keepends=True):
            service.feed(line, 1e9)
        broker.process.send_signal(signal.SIGCONT)
    assert service.gateway.stream.counts.overflow > 1
    assert [words in text for text in texts(out, "limit reached")] == [True]
