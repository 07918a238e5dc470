"""Checked firmware passes every result of its arithmetic through `small`."""

too_wide = {}


def small(value, place):
    kind = type(value)
    if kind is float or (kind is int and not -0x3FFFFFFF - 1 <= value <= 0x3FFFFFFF):
        too_wide[place] = str(value)
    return value
