import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtrack_protocol.kinds import MAX_PAYLOAD_BYTES
from swarmtrack_protocol.messages.readings import MAX_READINGS, decode_readings, encode_readings, is_raw


def below(bits):
    return st.just(0) | st.integers(0, (1 << bits) - 1)


READINGS = st.lists(st.tuples(below(20), below(16), below(29), below(16)), min_size=1, max_size=MAX_READINGS)


@given(below(14), st.integers(2048, 1 << 29), st.integers(-2047, 2047), READINGS, st.booleans())
def test_round_trip_however_late(node, period, delay, readings, raw):
    payload = encode_readings(node, period, readings, raw)
    assert decode_readings(payload, period + delay) == (node, period, readings)
    assert is_raw(payload) == raw


def test_sizes():
    assert len(encode_readings(1, 1, [(0, 0, 8191, 65535)])) == 9
    widest = [((1 << 20) - 1, 65535, (1 << 29) - 1, 65535)] * MAX_READINGS
    assert len(encode_readings(1, 1, widest)) <= MAX_PAYLOAD_BYTES


@given(READINGS, st.integers(1, 5))
def test_a_cut_or_padded_report_is_refused(readings, size):
    payload = encode_readings(7, 100, readings)
    for damaged in (payload[:-size], payload + bytes(size)):
        with pytest.raises((IndexError, ValueError)):
            decode_readings(damaged, 100)
