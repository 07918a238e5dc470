import zlib

import cbor2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmtrack_protocol.serial import cbor, framing

quick = settings(max_examples=100, derandomize=True, deadline=None)
edges = [0, 23, 24, 255, 256, 65535, 65536, 2**30 - 1]
items = st.lists(st.integers(0, 2**30 - 1) | st.sampled_from(edges) | st.binary(max_size=260), max_size=30)
awkward = st.lists(st.sampled_from(b"\xc0\xc1\x03\x06\n\r\xe0\xe1#&*-a"), min_size=1).map(bytes)


def read(pieces):
    splitter = framing.Splitter()
    lines = [line for piece in pieces for line in splitter.feed(piece)]
    return [line[0] for line in lines if line[0]], [framing.unframe(b) for line in lines for b in line[1:]]


@quick
@given(items)
def test_cbor_agrees_with_cbor2(values):
    assert cbor.encode(values) == cbor2.dumps(values)
    assert cbor.decode(cbor2.dumps(values)) == values


@pytest.mark.parametrize("value", [[-1], [2**30], [2**40], [1.5], ["text"], [[1]], [None], {1: 2}, 7, b"x"])
def test_cbor_refuses_what_a_sink_cannot_hold(value):
    with pytest.raises(ValueError, match=r"not a|past 30"):
        cbor.decode(cbor2.dumps(value))


@pytest.mark.parametrize("data", [b"", b"\x82\x01", b"\x81\x01\x01", b"\x81\x43ab", b"\x9a\x3f\xff\xff\xff"])
def test_cbor_refuses_a_wrong_length(data):
    with pytest.raises((ValueError, IndexError)):
        cbor.decode(data)


def test_crc_check_value():
    assert framing.crc32(b"123456789").hex() == "cbf43926"


@quick
@given(st.binary(max_size=300))
def test_crc_agrees_with_zlib(data):
    assert framing.crc32(data) == zlib.crc32(data).to_bytes(4, "big")


@quick
@given(awkward | st.binary(min_size=1, max_size=280))
def test_a_frame_is_read_whole_byte_by_byte_and_among_text(item):
    frame = framing.frame(item)
    assert not set(frame[1:-1]) & set(b"\xc0\x03\x06\r\n")
    assert read([frame]) == read([bytes([byte]) for byte in frame]) == ([], [item])
    assert read([b"boot\r\nno line end" + frame + b"trailing"]) == ([b"boot", b"no line end"], [item])


@quick
@given(st.binary(max_size=3000), st.integers(1, 2000))
def test_any_noise_leaves_the_next_frame_and_little_memory(noise, size):
    item = b"\n" * 270
    data = noise.replace(b"\n", b"") + framing.frame(item)
    splitter = framing.Splitter()
    for start in range(0, len(data), size):
        lines = splitter.feed(data[start : start + size])
        assert len(splitter.rest) <= framing.MAX_LINE_BYTES
    assert framing.unframe(lines[-1][-1]) == item
