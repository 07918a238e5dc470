"""A taste of `make soak`, and proof that its checks can fail."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from swarmtrack.site import load_site
from tests.soak import invariants, radio_fuzz, small_integers, update_fuzz
from tests.soak.worlds import long_world, random_world, small_site


def test_a_world_with_random_faults_keeps_every_invariant():
    done = subprocess.run(
        [sys.executable, "-m", "tests.soak", "worlds", "--seed", "1006", "--count", "1"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.endswith("0 of 1 failed\n"), done.stdout + done.stderr


def test_every_random_world_is_a_valid_site():
    worlds = [*map(random_world, range(40)), long_world(0, 24)]
    assert all(load_site(scenario, settings, scheme).faults for scenario, scheme, settings in worlds)


def test_damaged_packets_change_nothing_and_crash_nothing():
    site = radio_fuzz.fuzz_site("walk", "frugal", nodes=8)
    assert radio_fuzz.fuzz_on_air(site, 0, 5000) >= 5000
    assert radio_fuzz.fuzz_under_tag(site, 0, 1000) == 1000


@pytest.mark.parametrize("has_good_tag", [False, True])
def test_an_updates_damaged_packets_install_nothing_and_crash_nothing(has_good_tag):
    assert update_fuzz.fuzz_update(0, 3, has_good_tag) > 100


@pytest.mark.parametrize("code", ["x = 32768 * 32768 >> 8", "x = [1 << 29]; x[0] += x[0]", "x = 1 / 2"])
def test_checked_arithmetic_sees_intermediates(code):
    exec(small_integers.compile_checked("x = 32767 * 32767 >> 8", "sound"), {})
    with pytest.raises(OverflowError):
        exec(small_integers.compile_checked(code, "faulty"), {})


@pytest.mark.parametrize("held", [list(range(300)), {"deep": [1 << 30]}, 0.5])
def test_a_node_that_holds_too_much_is_found(held):
    with pytest.raises(invariants.BrokenInvariantError):
        invariants.check_node(SimpleNamespace(id=1, part=SimpleNamespace(held=held)))


def test_loops_and_twins_are_found():
    assert invariants.loops_of({1: 2, 2: 3, 3: 2, 4: 0, 5: 4}) == {frozenset({2, 3})}
    truth = SimpleNamespace(time_s=np.arange(9.0), xy_m=np.zeros((9, 2)))
    track = np.array(
        [(t, name, 0.5, 0) for t in range(9) for name in (1, 2) if name == 1 or 2 <= t < 6], float
    )
    assert invariants.longest_twin(track, truth, 1, 1) == 4


def test_a_repeated_nonce_is_found():
    watch = invariants.Watch(load_site("walk", [*small_site("walk", 9)[1], "target.duration_s=2"]), 0)
    for number in range(2):
        board = watch.emulation.network.boards[0]
        board.send(bytes(4) + board.seal(bytes(13), bytes(4), b"%d" % number), 0)
    with pytest.raises(invariants.BrokenInvariantError, match="nonce"):
        watch.finish(step_s=100)
