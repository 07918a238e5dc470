"""Systematic resampling of a weighed cloud (see `weights`) of up to 1,000 samples."""

from swarmtrack_protocol.native import micropython, ptr32


@micropython.viper
def resample(cloud: ptr32, count: int, total: int, offset: int) -> object:
    """Draw the cloud anew by its weights, whose sum is `total`; `offset` is random, from 0 to 255.

    Each sample's cost is replaced by the index of its ancestor, for `inherit`.
    """
    step = (total << 8) // count
    mark = (step >> 8) * offset
    ancestor = 0
    passed = cloud[3 * count] << 8
    for i in range(count):
        while passed <= mark:
            ancestor += 1
            passed += cloud[3 * count + ancestor] << 8
        cloud[2 * count + i] = ancestor
        mark += step
    inherit(cloud, count, cloud, 0)
    inherit(cloud, count, cloud, count)
    return None


@micropython.viper
def inherit(cloud: ptr32, count: int, values: ptr32, start: int) -> object:
    """Give each sample its ancestor's entry in the run of `values` from `start`. The weights are lost."""
    for i in range(count):
        cloud[3 * count + i] = values[start + cloud[2 * count + i]]
    for i in range(count):
        values[start + i] = cloud[3 * count + i]
    return None
