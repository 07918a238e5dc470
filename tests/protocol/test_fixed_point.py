from hypothesis import given, settings
from hypothesis import strategies as st

from swarmtrack_protocol.fixed_point import from_fixed, to_fixed
from swarmtrack_protocol.words import DIGITS, from_word, to_word

UNITS_A_METRE = 512  # on the paper's site


def test_table_1_of_the_paper():
    word = to_word(round(-5.678 * UNITS_A_METRE), 12)
    assert word == 0b1_100_101_101011011
    assert abs(from_word(word, 12) / UNITS_A_METRE + 5.678) < 2**-9


def test_twelve_bits_hold_the_same_number_to_five_binary_places():
    word = to_word(round(-5.678 * UNITS_A_METRE), DIGITS)
    assert word == 0b1_100_101_10110
    assert from_word(word, DIGITS) / UNITS_A_METRE == -5.6875


@settings(derandomize=True, deadline=None)
@given(st.integers(-32767, 32767))
def test_a_word_keeps_eight_digits(value):
    word = to_word(value, DIGITS)
    assert 0 <= word < 1 << 12
    assert abs(from_word(word, DIGITS) - value) <= abs(value) >> 8


def test_what_is_too_large_saturates_and_keeps_its_sign():
    assert from_word(to_word(-(1 << 29), DIGITS), DIGITS) == -(255 << 7)
    assert from_fixed(to_fixed(1023, 2, DIGITS), 2, DIGITS) == 1020
