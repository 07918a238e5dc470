"""Where a site's nodes stand."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Layout:
    """One entry for each node, in order of id. The first is the sink."""

    ids: NDArray[np.int64]
    names: list[str]
    xy_m: NDArray[np.float64]
    z_m: NDArray[np.float64]  # `motion.height_m` where the node list gives none
    heading_deg: NDArray[np.float64]
    sensor: NDArray[np.int64]  # index into `Site.sensor_table`
    field_m: tuple[float, float, float, float]  # least x, least y, greatest x, greatest y
