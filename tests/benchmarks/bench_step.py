"""One node step (predict, weigh, resample, encode; 20 samples) under MicroPython, and in the emulator."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from stonesoup.models.measurement.nonlinear import CartesianToBearingRange
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, RandomWalk
from stonesoup.predictor.particle import ParticlePredictor
from stonesoup.resampler.particle import SystematicResampler
from stonesoup.types.angle import Bearing
from stonesoup.types.array import StateVector, StateVectors
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import ParticleState
from stonesoup.updater.particle import ParticleUpdater

from swarmtrack.run.accelerator import compiled_kernels
from tests.benchmarks.harness import alternate, ratios, show, timed
from tests.benchmarks.onboard import integer_step as case
from tests.firmware.replay import write_sources
from tests.toolchain import run_micropython

TIME_STEP = Path(case.__file__).with_name("time_step.py")
ROUNDS = 9
MODULES = [
    "swarmtrack_firmware.filters.sir",
    "swarmtrack_firmware.models.range",
    "swarmtrack_protocol.messages.ctci.cloud_encoder",
    "swarmtrack_protocol.bits",
]
# An ESP32 at 160 MHz runs about 1,800 pystones a second, and the unix port on a 2 GHz Xeon about 170,000.
# On that Xeon the step in floats takes 115 µs.
BOARD_FLOAT_STEP_MS = 11.5


def on_micropython(form):
    """Microseconds for each round: the firmware's step in that form, then the float step."""
    with tempfile.TemporaryDirectory() as folder:
        write_sources(MODULES, form, Path(folder))
        printed = run_micropython("micropython", TIME_STEP, ROUNDS, path=[Path(folder), TIME_STEP.parent])
    return np.loadtxt(printed.splitlines()).T.tolist()


def stone_soup(steps):
    """The same filter: positions that move at random, a bearing and a range. It encodes nothing."""
    sensor = CartesianToBearingRange(
        ndim_state=2,
        mapping=(0, 1),
        noise_covar=np.diag([case.BEARING_SIGMA / 16384, case.RANGE_SIGMA]) ** 2,
        translation_offset=StateVector([case.SENSOR_X, case.SENSOR_Y]),
    )
    predictor = ParticlePredictor(CombinedLinearGaussianTransitionModel([RandomWalk(case.NOISE**2)] * 2))
    updater = ParticleUpdater(sensor, SystematicResampler())
    times = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=second) for second in range(steps + 1)]
    reading = StateVector([Bearing(2 * np.pi * case.BEARING / 65536), case.DISTANCE])
    detections = [Detection(reading, timestamp=time, measurement_model=sensor) for time in times[1:]]
    samples = StateVectors(np.tile([[float(case.TARGET_X)], [case.TARGET_Y]], case.SAMPLES))

    def run():
        state = ParticleState(samples, weight=np.full(case.SAMPLES, 1 / case.SAMPLES), timestamp=times[0])
        for detection in detections:
            prediction = predictor.predict(state, timestamp=detection.timestamp)
            state = updater.update(SingleHypothesis(prediction, detection))

    return timed(run, steps)


def in_emulator(steps, compiled):
    step = case.IntegerStep()

    def measure():
        if compiled:
            compiled_kernels().swap_in()
        try:
            return timed(lambda: step.run(steps), steps)()
        finally:
            compiled_kernels().swap_out()

    return measure


def main():
    viper_us, float_us = on_micropython("source")
    bytecode_us, _ = on_micropython("stripped")
    show("MicroPython, swarmtrack's step", viper_us, " µs")
    show("MicroPython, the same in floats", float_us, " µs")
    show("times as fast", ratios(float_us, viper_us), "×")
    show("MicroPython, swarmtrack's step as bytecode", bytecode_us, " µs")
    for board, times_us in (("ESP32 (viper)", viper_us), ("Pycom (bytecode)", bytecode_us)):
        estimates_ms = [BOARD_FLOAT_STEP_MS * ratio for ratio in ratios(times_us, float_us)]
        show(f"{board}, estimated", estimates_ms, " ms", "not measured on hardware")

    measures = {"numba": in_emulator(5000, True), "plain": in_emulator(300, False), "peer": stone_soup(100)}
    times_us = {name: [1e6 * time_s for time_s in own] for name, own in alternate(measures, ROUNDS).items()}
    show("emulator, kernels under numba", times_us["numba"], " µs")
    show("emulator, plain CPython", times_us["plain"], " µs")
    show("Stone Soup's particle filter", times_us["peer"], " µs")
    show("times as fast, under numba", ratios(times_us["peer"], times_us["numba"]), "×")
    show("times as fast, plain", ratios(times_us["peer"], times_us["plain"]), "×")


if __name__ == "__main__":
    main()
