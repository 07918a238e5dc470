"""The layout in which a run's world takes place. A site of rooms alone gets one made up for it."""

from dataclasses import replace

import numpy as np

from swarmtrack_emulator.obstacles import Obstacles

from ..site import Layout, Site
from .streams import Stream

NODE_SPREAD_M = 1.5  # a made-up node stands within this of its room's middle, along each axis


def stage(site: Site, layout: Layout) -> Layout:
    """Nodes and gateway never see it: they get the layout itself."""
    if site.has_positions or layout.building is None:
        return layout
    from .made_up_building import made_up

    building = layout.building if layout.building.is_drawn.all() else made_up(layout.building)
    rooms = np.where(layout.room < 0, 0, layout.room).tolist()
    middles_m = np.array([building.shapes[room].centroid.coords[0] for room in rooms])
    aside_m = Stream.MADE_UP_PLACES.random(0).uniform(-NODE_SPREAD_M, NODE_SPREAD_M, middles_m.shape)
    toward_middle_deg = np.degrees(np.arctan2(-aside_m[:, 1], -aside_m[:, 0]))
    (x0, y0), (x1, y1) = building.corners_m.min(axis=0).tolist(), building.corners_m.max(axis=0).tolist()
    return replace(
        layout,
        xy_m=np.array(list(map(building.inside, middles_m + aside_m, rooms))),
        heading_deg=toward_middle_deg,
        field_m=(x0, y0, x1, y1),
        building=building,
    )


def site_obstacles(site: Site, layout: Layout, seed: int | None = None) -> Obstacles | None:
    """With a run's seed, each wall has a loss of its own, which nodes and gateway do not know."""
    if layout.building is None:
        return None
    fabric, spread = site.building, site.faults.wall_spread
    factors = np.ones(len(layout.building.walls) + 1)
    if seed is not None:
        factors = Stream.WALL_LOSSES.random(seed).lognormal(0, spread, len(factors))
    return Obstacles(
        layout.building,
        fabric.wall_loss_db * factors[1:],
        fabric.floor_loss_db * factors[0],
        fabric.storey_m,
        layout.off_wall_m,
        layout.floor,
    )
