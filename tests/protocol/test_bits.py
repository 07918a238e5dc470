import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtrack_protocol import kinds
from swarmtrack_protocol.bits import Reader, Writer, pack, signed, unpack, width
from swarmtrack_protocol.link import header

fields = st.lists(
    st.integers(0, 30).flatmap(lambda bits: st.tuples(st.just(bits), st.integers(0, 2**bits - 1)))
)


@given(fields)
def test_packing_matches_a_string_of_digits(pairs):
    widths, values = tuple(bits for bits, _ in pairs), tuple(value for _, value in pairs)
    digits = "".join(f"{value:0{bits}b}" for bits, value in pairs if bits)
    digits += "0" * (-len(digits) % 8)
    data = pack(widths, values)
    assert data == int(digits or "0", 2).to_bytes(len(digits) // 8)
    assert unpack(widths, data) == list(values)


@given(st.integers(1, 30), st.integers(-(2**29), 2**29 - 1))
def test_signed_values_wrap_as_twos_complement(bits, value):
    writer = Writer()
    writer.put(value, bits)
    expected = (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)
    assert Reader(writer.finish()).get_signed(bits) == signed(value, bits) == expected
    assert width(abs(value)) == abs(value).bit_length()


def test_a_reused_writer_keeps_nothing_of_its_last_message():
    writer = Writer()
    writer.put(-1, 24)
    writer.reset()
    writer.put(1, 3)
    assert writer.finish() == b"\x20"


def test_reading_past_the_end_is_refused():
    with pytest.raises(IndexError):
        Reader(b"\xff").get(9)


@given(*(st.integers(0, most) for most in (15, 2**30 - 1, 127, 10_000, 10_000, 31, 127)))
def test_a_header_keeps_every_field_within_twelve_bytes(kind, period, sequence, sender, to, code, check):
    packet = header.build(kind, period, sequence, sender, to, code, check)
    assert len(packet) == header.size(packet) <= 12 - header.TAG_BYTES
    assert packet[0] >> 6 == header.VERSION
    read = [header.kind, header.sender, header.addressee, header.reach_code, header.route_check]
    assert [field(packet + bytes(header.TAG_BYTES)) for field in read] == [kind, sender, to, code, check]
    broadcast = header.build(kind, period, sequence, sender, kinds.EVERYONE, code, check)
    assert (
        len(broadcast),
        header.sender(broadcast),
        header.addressee(broadcast + bytes(header.TAG_BYTES)),
    ) == (
        4,
        sender,
        kinds.EVERYONE,
    )
