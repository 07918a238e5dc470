"""How strongly the nodes of a building hear each other."""

import math
from collections.abc import Callable
from functools import cache, partial
from random import Random

import numpy as np

from swarmtrack_emulator.network import Network
from swarmtrack_emulator.sensing import NEAREST_M
from swarmtrack_protocol.link import header

from ..site import Layout, Site
from ..wire.format import WireFormat
from .sensor_models import lasting_errors
from .stage import site_obstacles
from .streams import Stream

BOARD_DBM_AT_1M = -40  # an ESP32 sends with more power than most tags


class PacketStrengths:
    """By the law of the site's signal strength sensor, with the walls, gains and noise that tags meet.

    A node's gain counts in sending as in hearing. A pair's fixed fade is the same both ways.
    """

    def __init__(self, site: Site, stage: Layout, units: WireFormat, seed: int, network: Network) -> None:
        number = next((n for n, sensor in enumerate(site.sensor_table) if sensor.hears_through_walls), None)
        if stage.building is None or number is None or (site.recording and not site.recording.emulated):
            return
        self._sensor, self._scale = site.sensor_table[number], units.sensors[number]
        self._obstacles = site_obstacles(site, stage, seed)
        self._lasting = lasting_errors(site.faults.noise, len(stage.ids), seed)
        self._stage, self._seed, self._noise = stage, seed, site.faults.noise
        self._listed_gain_db = np.where(stage.sensor == number, stage.bias, 0)
        self._loop = network.loop
        self._indices = {node: index for index, node in enumerate(stage.ids.tolist())}
        self._gauss = Random(f"{seed} packet strengths").gauss
        self._slow: dict[tuple[int, int], tuple[float, float]] = {}  # each pair's latest time and fade
        self._steady_dbm = cache(self._steady_from)
        for board in network.boards[: len(stage.ids)]:
            board.read_signal = partial(self._signal, board.index, board.read_signal)

    def _signal(self, receiver: int, of_tags: Callable[[bytes], int], packet: bytes) -> int:
        sender = self._indices.get(header.sender(packet))
        if sender is None:
            return of_tags(packet)
        sigmas = self._noise.white_sigmas * self._gauss() + self._slow_sigmas(sender, receiver)
        return self._scale.level(self._steady_dbm(sender)[receiver] + self._sensor.level_sigma * sigmas)

    def _steady_from(self, sender: int) -> list[float]:
        stage, obstacles, lasting = self._stage, self._obstacles, self._lasting
        assert obstacles is not None and stage.building is not None
        nodes = np.arange(len(stage.ids))
        places_m = np.column_stack([stage.xy_m, stage.building.height_m(stage.z_m, stage.floor)])
        distance_m = np.linalg.norm(places_m - places_m[sender], axis=1).clip(NEAREST_M)
        law_dbm = self._sensor.level(distance_m) - self._sensor.level(1) + BOARD_DBM_AT_1M
        loss_db = obstacles.node_loss_db(stage.off_wall_m[sender], stage.floor[sender], nodes)
        gain_db = self._listed_gain_db + (self._sensor.level_sigma * lasting.bias[:, 0] if lasting else 0)
        pairs = (sorted((sender, node)) for node in nodes.tolist())
        fades = np.array([Stream.PAIR_FADES.random(self._seed, *pair).normal() for pair in pairs])
        fade_db = fades * self._noise.local_sigmas * self._sensor.level_sigma
        levels_dbm: list[float] = (law_dbm - loss_db + gain_db + gain_db[sender] + fade_db).tolist()
        return levels_dbm

    def _slow_sigmas(self, sender: int, receiver: int) -> float:
        """A Gauss-Markov process for each pair."""
        pair, now_s = (min(sender, receiver), max(sender, receiver)), self._loop.now_s
        then_s, fade = self._slow.get(pair, (-math.inf, 0.0))
        memory = math.exp((then_s - now_s) / self._noise.slow_s)
        fade = memory * fade + math.sqrt(1 - memory**2) * self._gauss()
        self._slow[pair] = (now_s, fade)
        return self._noise.slow_sigmas * fade
