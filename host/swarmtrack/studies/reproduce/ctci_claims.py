"""What the CTCI paper claims. Error is the mean distance, and range is the radio's and the sensors'."""

from dataclasses import replace

import numpy as np

from ..intervals import Interval, mean_interval, ratio_interval
from .claims import RECOUNTED, RESTARTED, Claim, Experiment, Figure, Trials
from .terms import PAPERS, Settings
from .verdicts import ABOUT_1, ABOVE_1, BELOW_1, Expected, Near

ERROR, DATA, ENERGY = "mean_error_m", "bits_a_step", "energy_j"  # properties of `Runs`
CROSSING_NODES = 230  # where DCTTP's data passes TCAT's
ENOUGH_SAMPLES = 15
_ID_BITS = 14

Point = tuple[str, Settings]  # a scheme, and its changes to Table 2


def nodes(count: float) -> dict[str, float]:
    return {"nodes.count": count}


def reach(range_m: float) -> dict[str, float]:
    return {"radio.range_m": range_m, "sensor.reach_m": range_m}


def samples(count: float) -> Settings:
    return {"tracking.samples": count}


def noise(sigma_m: float) -> Settings:
    return {"sensor.range_sigma_m": sigma_m, "sensor.bearing_sigma_deg": 1}


def bound(eta: float) -> Settings:
    return {"ctci.compression_bound": eta}


def _ratio(text: str, expected: Expected, key: str, above: Point, below: Point, *tried: Experiment) -> Claim:
    def figure(trials: Trials) -> Interval:
        return ratio_interval(getattr(trials(*above), key), getattr(trials(*below), key))

    return Claim(text, expected, figure, RESTARTED if key == ERROR else RECOUNTED, tried)


def _changed(change: str, settings: Settings) -> Experiment:
    return Experiment(change, replace(PAPERS, settings=settings))


def _compressed_values_alone(trials: Trials) -> Interval:
    """Section 4.1 sizes only the numbers that the bitmap compresses: no ids, and no hop to the head."""
    dcttp, tcat = (trials(scheme, nodes(CROSSING_NODES)) for scheme in ("dcttp", "tcat"))
    ids_bits = _ID_BITS * dcttp["values_sent"] / dcttp["truth"].shape[1]
    return ratio_interval(dcttp["counted.bits_a_step.ranges"] - ids_bits, tcat.bits_a_step)


def _over_the_bound(settings: Settings) -> Figure:
    def figure(trials: Trials) -> Interval:
        runs = trials("ctci", settings)
        return Interval(*np.sqrt(ratio_interval(runs.mean_square_m2, runs["single_sensor_bound_m"] ** 2)))

    return figure


def _energy_order(where: str, settings: Settings) -> list[Claim]:
    return [
        _ratio(
            f"Energy {where}, {above.upper()} ÷ {below.upper()}",
            BELOW_1,
            ENERGY,
            (above, settings),
            (below, settings),
        )
        for above, below in (("tcat", "ctci"), ("ctci", "dcttp"))
    ]


_ONE_READING = Experiment(
    "With one member that forgets the past, and a wide area",
    replace(
        PAPERS,
        papers_start=False,
        settings={"ctci.sub_cluster_size": 1, "motion.noise_m2_s3": 1000} | reach(45) | nodes(30),
    ),
)
# Along the paper's track, at the field's edge, no nodes close the bounding area on one side.
_INSIDE = _changed(
    "On a path through the middle", {"target.start_m": [45, 35], "target.velocity_m_s": [0.3, 1.2]}
)
# A wider cluster then holds more of the same active nodes, which is the paper's own reasoning.
_WIDER_CLUSTERS = _changed("With the sensors' reach kept at 15 m", {"sensor.reach_m": 15})
_SCHEMES = ("ctci", "tcat", "dcttp")

CLAIMS = [
    _ratio("Error, TCAT ÷ CTCI", Near(1.2, "higher"), ERROR, ("tcat", {}), ("ctci", {})),
    _ratio("Error, DCTTP ÷ CTCI", Near(2, "higher"), ERROR, ("dcttp", {}), ("ctci", {})),
    *(
        _ratio(
            f"{name.upper()}'s error at 500 nodes ÷ at 150",
            BELOW_1,
            ERROR,
            (name, nodes(500)),
            (name, nodes(150)),
        )
        for name in _SCHEMES
    ),
    _ratio(
        "Data at 230 nodes, DCTTP ÷ TCAT",
        ABOUT_1,
        DATA,
        ("dcttp", nodes(CROSSING_NODES)),
        ("tcat", nodes(CROSSING_NODES)),
        Experiment("Counting only the compressed values", PAPERS, _compressed_values_alone),
    ),
    *(
        _ratio(
            f"{name.upper()}'s data at 500 nodes ÷ at 150",
            ABOUT_1,
            DATA,
            (name, nodes(500)),
            (name, nodes(150)),
        )
        for name in _SCHEMES[:2]
    ),
    *_energy_order("at 500 nodes", nodes(500)),
    *(
        _ratio(
            f"{name.upper()}'s error at a range of 30 m ÷ at 15 m",
            ABOVE_1 if name == "dcttp" else BELOW_1,
            ERROR,
            (name, reach(30)),
            (name, {}),
            _WIDER_CLUSTERS if name == "tcat" else _INSIDE,
        )
        for name in _SCHEMES
    ),
    *_energy_order("at a range of 30 m", reach(30)),
    _ratio(
        "CTCI's error with 40 samples ÷ with 15",
        ABOUT_1,
        ERROR,
        ("ctci", samples(40)),
        ("ctci", {}),
        _changed("With bearings 90° off, as if its σ of 2 were in radians", {"sensor.bearing_sigma_deg": 90}),
    ),
    Claim(
        "CTCI's RMSE ÷ eq. 9's bound, at 4 m of range noise",
        Near(1, "lower"),
        _over_the_bound(noise(4)),
        RESTARTED,
        (_ONE_READING,),
    ),
    _ratio("CTCI's error at η = 3 ÷ at 0", ABOUT_1, ERROR, ("ctci", bound(3)), ("ctci", bound(0))),
    _ratio("DCTTP's error at η = 3 ÷ at 0", ABOVE_1, ERROR, ("dcttp", bound(3)), ("dcttp", bound(0))),
    Claim(
        "CTCI's distortion ratio at η = 2",
        ABOUT_1,
        lambda trials: mean_interval(trials("ctci", bound(2)).distortion_ratio),
        RESTARTED,
    ),
]
