"""From serial bytes to a stored row, beside Stone Soup's extended Kalman step alone."""

import gc
import statistics
import tempfile
import threading
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from stonesoup.models.measurement.nonlinear import CartesianToBearingRange
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
from stonesoup.predictor.kalman import ExtendedKalmanPredictor
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import ExtendedKalmanUpdater

from swarmtrack.gateway.service import Service
from swarmtrack.gateway.sources.capture import Capture
from tests.benchmarks.harness import alternate, cpu_s, ratios, show, timed
from tests.host.gateway.rig import CYCLE_PERIODS, record, repeated

PERIODS = 5000
PEER_STEPS = 300


def stone_soup():
    start = datetime(2027, 1, 1, tzinfo=UTC)
    model = CartesianToBearingRange(
        ndim_state=4, mapping=(0, 2), noise_covar=np.diag([np.radians(2) ** 2, 4])
    )
    predictor = ExtendedKalmanPredictor(CombinedLinearGaussianTransitionModel([ConstantVelocity(0.09)] * 2))
    updater = ExtendedKalmanUpdater(model)
    detections = [
        Detection(
            model.function(GaussianState([10 + step, 1, 10, 0], np.eye(4))),
            timestamp=start + timedelta(seconds=step),
        )
        for step in range(1, PEER_STEPS + 1)
    ]

    def work():
        state = GaussianState([10, 1, 10, 0], np.eye(4), timestamp=start)
        for detection in detections:
            state = updater.update(
                SingleHypothesis(predictor.predict(state, timestamp=detection.timestamp), detection)
            )

    return timed(work, PEER_STEPS)


def frame_by_frame(lines, service):
    for line in lines:
        service.feed(line, 1.8e9)
    service.commit()


def gateway(recorded, serve):
    def measure():
        with (
            tempfile.TemporaryDirectory() as folder,
            Service(recorded.site.model_copy(update={"zones": []}), recorded.layout, Path(folder)) as service,
        ):
            before_s = cpu_s()
            serve(service)
            return (cpu_s() - before_s) / service.rows

    return measure


def main():
    measures = {}
    with tempfile.TemporaryDirectory() as folder:
        for scenario in ("walk", "crowd"):
            overrides = {"target.duration_s": CYCLE_PERIODS} if scenario == "walk" else {}
            recorded = record(Path(folder, scenario), "frugal", overrides, scenario)
            data = b"".join(repeated(recorded, PERIODS if scenario == "walk" else PERIODS // 4))
            path = Path(folder, f"{scenario}.bin")
            path.write_bytes(data)
            whole = partial(Capture(path, recorded.site, recorded.layout).serve, stop=threading.Event())
            measures[f"{scenario}, from a capture"] = gateway(recorded, whole)
            lines = data.splitlines(keepends=True)
            measures[f"{scenario}, frame by frame"] = gateway(recorded, partial(frame_by_frame, lines))
        gc.freeze()  # else each full collection, on either side, walks the libraries that the other imports
        results = alternate({"peer": stone_soup()} | measures)
    show("Stone Soup, one extended Kalman step", [1e6 * each for each in results["peer"]], " µs")
    for name in measures:
        note = f"{1e6 * statistics.median(results[name]):.0f} µs a row"
        show(f"Gateway, {name}: times as fast", ratios(results["peer"], results[name]), "×", note)


if __name__ == "__main__":
    main()
