import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtrack_protocol.kinds import FIRST_SCHEME_KIND
from swarmtrack_protocol.messages import csifp as messages

# Field count, and the length printed in the paper's Table 3. Handovers are tested with their filters.
TABLE_3 = {
    messages.HEAD_INFO: (2, 64),
    messages.DATA: (5, 112),
    messages.DATA_DEGRADE: (1, 48),
    messages.TARGET: (5, 96),
    messages.TARGET_DEGRADE: (0, 32),
}


def test_kinds_start_where_a_schemes_may():
    assert messages.HEAD_INFO == FIRST_SCHEME_KIND


@pytest.mark.parametrize("kind", TABLE_3)
@given(period=st.integers(200, 2**29), delay=st.integers(-100, 100), note=st.integers(0, 15), data=st.data())
def test_message_has_the_papers_size_and_reads_back(kind, period, delay, note, data):
    count, bits = TABLE_3[kind]
    values = data.draw(st.lists(st.integers(0, 255), min_size=count, max_size=count))
    payload = messages.encode(kind, period, note, 9999, tuple(values))
    assert 8 * len(payload) == bits
    assert messages.decode(kind, payload, period + delay) == (period, note, 9999, values)


@pytest.mark.parametrize("kind", TABLE_3)
def test_short_or_mistyped_message_is_malformed(kind):
    payload = messages.encode(kind, 7, 0, 1, (0,) * TABLE_3[kind][0])
    for wrong_kind, damaged in ((kind, payload[:-1]), (kind + 1, payload + bytes(20))):
        with pytest.raises(IndexError):
            messages.decode(wrong_kind, damaged, 7)
