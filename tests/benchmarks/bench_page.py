"""From a byte on the serial port to the browser, with one stalled viewer attached, at 200 and 2,000 nodes;
and the page's questions about a month of three people.

These are wall-clock times, so the computer should be otherwise idle. `delay` or `history` runs one part.
"""

import random
import re
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.service import Service
from swarmtrack.site import load_layout, load_site
from swarmtrack_protocol import bits, kinds
from swarmtrack_protocol.link.health import HEALTH_FIELDS
from tests.browser import browser
from tests.host.gateway.lives import live_through
from tests.host.gateway.rig import CYCLE_PERIODS, Bench, Cable, record, stalled_viewer, start, stop, wait_for

PARTS = ("delay", "history")
TICKS = 600
TICK_S = 0.1
MONTH_S = 31 * 86_400
MEAN_STAY_S = 60  # day and night, which is far more restless than real people

# Notes when each period's rows arrive, and when the frame that draws them is done.
PROBE = """
window.arrived = {}; window.drawn = {};
const Plain = WebSocket;
window.WebSocket = class extends Plain {
  set onmessage(take) {
    super.onmessage = (event) => {
      const now = Date.now(), final_s = JSON.parse(event.data).final_s;
      take(event);
      arrived[final_s] ??= now;
      requestAnimationFrame(() => setTimeout(() => (drawn[final_s] ??= Date.now())));
    };
  }
};
"""
# The time from an action to the end of the next frame.
ACTION = """async (action) => {
  const times = [];
  for (let round = 0; round < 30; round++) {
    const before = performance.now();
    const [map, find] = ["map", "find"].map((id) => document.getElementById(id));
    const key = round % 2 ? "ArrowLeft" : "ArrowRight";
    if (action === "pan") map.dispatchEvent(new KeyboardEvent("keydown", { key }));
    else Object.assign(find, { value: `${round % 9 + 1}` }).dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - before);
  }
  return times;
}"""


def browser_cpu_s(chromium):
    processes = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def show(label, times_ms, note=""):
    median, high = np.percentile(times_ms, [50, 99])
    print(f"  {label:32} median {median:5.1f} ms, 99th percentile {high:5.1f} ms{note}", flush=True)
    return high


def health(layout, node):
    """A report whose parent is the nearest node that is nearer the sink."""
    from_sink_m = np.hypot(*(layout.xy_m - layout.xy_m[0]).T)
    apart_m = np.hypot(*(layout.xy_m - layout.xy_m[node]).T)
    parent = int(np.where(from_sink_m < from_sink_m[node], apart_m, np.inf).argmin())
    return kinds.HEALTH, bits.pack(HEALTH_FIELDS, (node, parent, 5, random.randint(90, 255), 0, 0, 0))


def measure(chromium, folder, count):
    side_m = round(100 * (count / 200) ** 0.5)
    overrides = {"nodes.count": count, "nodes.field_m": [side_m] * 2, "nodes.sink_m": [side_m / 2] * 2}
    recorded = record(folder, "frugal", overrides | {"target.duration_s": CYCLE_PERIODS})
    bench, cable, log = Bench(recorded), Cable(folder / "port"), folder / "log"
    gateway = start(
        "gateway", cable.path, "--site", recorded.site_file, "--out", folder / "out", "--http", 0, log=log
    )
    url = wait_for(lambda: re.search(r"http://\S+", log.read_text())).group()
    for node in range(1, count + 1):
        bench.sink.deliver(*health(recorded.layout, node))
        if node % 20 == 0:
            cable.exchange(bench, 0)
            time.sleep(0.03)
    page = chromium.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(PROBE)
    before_s = time.time()
    page.goto(url)
    page.get_by_role("tab", name="Nodes").click()
    page.locator("#nodes tr").first.wait_for()
    print(f"{count} nodes: the page loads in {time.time() - before_s:.2f} s")
    written_ms, before_s = {}, browser_cpu_s(chromium)
    with stalled_viewer(url):
        for _ in range(TICKS):
            time.sleep(TICK_S)
            bench.step()
            bench.sink.deliver(*health(recorded.layout, random.randint(1, count)))
            written_ms[str(bench.sink.clock.period - kinds.ORIGIN_PERIOD - 1)] = 1000 * time.time()
            cable.exchange(bench, 0)
        time.sleep(1)
    print(f"  the browser takes {1000 * (browser_cpu_s(chromium) - before_s) / TICKS:.1f} ms of CPU a period")
    highs = []
    for name in ("arrived", "drawn"):
        times_ms = page.evaluate(name)
        delays_ms = [times_ms[final] - at_ms for final, at_ms in written_ms.items() if final in times_ms]
        assert len(delays_ms) > 0.99 * TICKS
        highs.append(show(f"serial byte to {name}", delays_ms))
    for action in ("pan", "search"):
        before_s = browser_cpu_s(chromium)
        times_ms = page.evaluate(ACTION, action)
        show(
            action,
            times_ms,
            f", {1000 * (browser_cpu_s(chromium) - before_s) / len(times_ms):.0f} ms of CPU each",
        )
    page.close()
    stop(gateway)
    cable.unplug()
    return highs[0]


def ask_about_a_month(folder):
    """Gives the longest time that an answer took."""
    site, zero_s = load_site("home"), int(time.time()) - MONTH_S
    month = f"from=1234&to={MONTH_S - 1}"
    questions = {
        "who was where at a clock time": f"history?utc={zero_s + 100_000}",
        "when they last entered each room": f"history/visits?target=1&time=2000000&{month}",
        "the log at a moment": "history/log?time=100000&count=100",
        "a search of the log": "history/log?search=ada+entered+kitchen&time=2000000&count=100",
        "a search that finds nothing": "history/log?search=cellar&count=100",
        "the timeline of a day": "history/timeline?from=100000&to=186400",
        "the timeline of the month": f"history/timeline?{month}",
        "the heat map of the month": f"history/heat?{month}",
        "the same of one person": f"history/heat?target=2&{month}",
    }
    with Service(site, load_layout(site), folder) as service:
        live_through(service, MONTH_S, MEAN_STAY_S, zero_s)
        counts = [
            service.store.value(f"SELECT max(rowid) FROM {name}") for name in ("track", "stays", "events")
        ]
        print("A month of three people: {:,} rows, {:,} stays and {:,} events".format(*counts))
        with WebServer(service, Address.parse("0", None)) as server:
            return max(time_answer(label, server.url + path) for label, path in questions.items())


def time_answer(label, url):
    before_s, before_cpu_s = time.perf_counter(), time.process_time()
    with urlopen(url) as answer:
        size = len(answer.read())
    took_s, cpu_s = time.perf_counter() - before_s, time.process_time() - before_cpu_s
    print(
        f"  {label:34} {1000 * took_s:4.0f} ms, {1000 * cpu_s:4.0f} ms of CPU, {size / 1000:4.0f} kB",
        flush=True,
    )
    return took_s


def main(parts=PARTS):
    with tempfile.TemporaryDirectory() as name:
        if "delay" in parts:
            with browser() as chromium:
                assert max(measure(chromium, Path(name, str(count)), count) for count in (200, 2000)) < 100
        if "history" in parts:
            assert ask_about_a_month(Path(name, "month")) < 1


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
