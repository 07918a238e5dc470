"""The bearing of a point that a part gives as a distance to its right and a distance ahead."""


def azimuth(right: int, ahead: int) -> int:
    """65536ths of a turn, counter-clockwise from straight ahead, within 0.1 degrees; inputs are 16-bit."""
    across = abs(right)
    along = abs(ahead)
    slope = (min(across, along) << 14) // max(across, along, 1)
    # atan z = z (pi/4 + (1 - z) (0.2447 + 0.0663 z)) for z from 0 to 1
    angle = slope * (8192 + ((16384 - slope) * (2552 + (692 * slope >> 14)) >> 14)) + 8192 >> 14
    if across > along:
        angle = 16384 - angle
    if ahead < 0:
        angle = 32768 - angle
    return -angle if right > 0 else angle
