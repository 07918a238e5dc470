"""Random scenarios with random faults, each given as a built-in name and `--set` texts."""

from random import Random

SENSORS = {
    "range-bearing": [],
    "range": ["sensor.kind=range", "sensor.range_sigma_m=0.3"],
    "bearing": ["sensor.kind=bearing"],
    "rssi": ["sensor.kind=rssi", "sensor.dbm_at_1m=-60", "sensor.path_exponent=2", "sensor.rssi_sigma_db=3"],
}
PAPER_SCHEMES = {
    "walk": ["ctci", "tcat", "dcttp", "central"],
    "csifp": ["csifp", "csip1", "csip2", "csip3", "central"],
}
WIDTHS_M = {"walk": 100, "csifp": 800}  # with 200 nodes
DAY_S = 86_400
REAL_BOARDS = [
    "radio.profile=espnow",
    "nodes.battery_j=100000",
]  # they take time, and last over a day


def small_site(scenario, nodes):
    """Fewer nodes at the same density."""
    width_m = round(WIDTHS_M[scenario] * (nodes / 200) ** 0.5)
    return width_m, [
        f"nodes.count={nodes}",
        f"nodes.field_m=[{width_m},{width_m}]",
        f"nodes.sink_m=[{width_m // 2},{width_m // 2}]",
    ]


def _spell(random, duration_s):
    return f"at_s={random.uniform(-20, 0.8 * duration_s):.2f},for_s={random.choice([0.2, 1, 3, 10, 40])}"


def _faults(random, nodes, width_m, duration_s, events):
    """Every kind, each with up to `events` scripted occurrences."""

    def listed(make):
        return ",".join(
            f"{{{make()},{_spell(random, duration_s)}}}".replace("{,", "{") for _ in range(events)
        )

    def victim():
        return random.choice(['"leader"', '"leader"', '"sink"', '"all"', random.randint(1, nodes)])

    def line():
        return f"line_m=[[{random.randrange(width_m)},0],[{random.randrange(width_m)},{width_m}]]"

    def sensor():
        fault = random.choice(["stuck=true", "bias=3", "bearing_bias_deg=20"])
        return f"node={random.randint(1, nodes)},{fault}"

    return [
        f"radio.loss={random.choice([0.05, 0.1, 0.3])}",
        f"faults.crash_share={random.choice([0.05, 0.2])}",
        f"faults.reboot_share={random.choice([0.2, 1])}",
        f"faults.burst_share={random.choice([0.05, 0.2])}",
        f"faults.one_way_share={random.choice([0.05, 0.2])}",
        f"faults.shadowing_db={random.choice([2, 5])}",
        f"faults.drift_ppm={random.choice([60, 100])}",
        f"faults.outlier_share={random.choice([0.05, 0.2])}",
        f"faults.crashes=[{listed(lambda: f'node={victim()}')}]",
        f"faults.partitions=[{listed(line)}]",
        f"faults.serial_outages=[{listed(str)}]",
        f"faults.sensors=[{listed(sensor)}]",
    ]


def random_world(seed):
    """A scenario, a scheme and settings, for two minutes."""
    random = Random(seed)
    scenario, nodes, duration_s = random.choice(["walk", "walk", "csifp"]), random.choice([12, 40, 70]), 120
    scheme = "frugal" if random.random() < 0.6 else random.choice(PAPER_SCHEMES[scenario])
    width_m, settings = small_site(scenario, nodes)
    settings += [f"target.duration_s={duration_s}", "faults.tick_wrap_s=240"]
    if scheme == "frugal" and scenario == "walk":
        kind = random.choice(["range-bearing", *SENSORS])
        crowds = [[], [], ["target.count=3", "target.tag=1", "tracking.max_targets=3"]]
        if kind == "range-bearing":
            crowds.append(["target.count=3", "tracking.max_targets=4", "sensor.false_alarms=0.05"])
        settings += SENSORS[kind] + random.choice(crowds)
    is_on_batteries = scheme == "frugal" and random.random() < 0.25
    settings += ["radio.battery_mode=true"] * is_on_batteries
    faults = [*_faults(random, nodes, width_m, duration_s, random.randint(1, 3)), "faults.stuck_sensors=1"]
    settings += random.sample(faults, random.randint(1, 6))
    if is_on_batteries or random.random() < 0.5:
        settings += [
            *REAL_BOARDS,
            f"hardware.times.scale={random.choice([0.5, 1, 2])}",
            f"hardware.times.wake_ms={random.choice([30, 60, 100])}",
        ]
    return scenario, scheme, settings


def long_world(seed, hours):
    """Forty nodes with every fault but the gravest settings; a target comes for ten minutes in each hour."""
    random, duration_s = Random(seed), 3600 * hours
    width_m, settings = small_site("walk", 40)
    visits = ",".join(f"{{enter_s={3600 * hour + 3000},duration_s=600}}" for hour in range(hours))
    faults = _faults(random, 40, width_m, duration_s, 2 * hours)
    mild = [
        "radio.loss=0.1",
        "faults.crash_share=0.05",
        "faults.burst_share=0.05",
        "faults.outlier_share=0.05",
    ]
    wrap = f"faults.tick_wrap_s={duration_s // 24}"
    return (
        "walk",
        "frugal",
        [*settings, f"targets=[{visits}]", "target.start_m=[20,20]", wrap, *faults, *mild, *REAL_BOARDS],
    )
