"""The papers' radio: Heinzelman's first-order model, which pays for bits and distance alone."""

from typing import TYPE_CHECKING, Any

from .base import Floats, RadioProfile

if TYPE_CHECKING:
    from .table import Radio, RadioHardware

ELECTRONICS_J_BIT = 50e-9
FREE_SPACE_J_BIT_M2 = 10e-12
MULTIPATH_J_BIT_M4 = 0.0013e-12
CROSSOVER_M = 87.7  # where the two laws cost the same
BACKOFF_BITS = 256  # about one packet
DETECTION_BITS = 4


def first_order_send_j(size_bytes: Any, reach_m: Any) -> Any:
    """For numbers or arrays."""
    near = (reach_m < CROSSOVER_M) * FREE_SPACE_J_BIT_M2 * reach_m**2
    far = (reach_m >= CROSSOVER_M) * MULTIPATH_J_BIT_M4 * reach_m**4
    return 8 * size_bytes * (ELECTRONICS_J_BIT + near + far)


def first_order_receive_j(size_bytes: Any) -> Any:
    return 8 * size_bytes * ELECTRONICS_J_BIT


class FirstOrder(RadioProfile):
    name = "first-order"
    boards = ()
    is_ideal = True
    follows_reach = True
    queue_packets = 16
    drops_late = False
    wake_s = send_w = listen_w = 0.0

    def __init__(self, radio: "Radio", hardware: "RadioHardware") -> None:
        super().__init__(radio, hardware)
        self.sleep_w = 0.0
        self.bit_s = 1 / radio.bit_rate
        self.backoff_s = BACKOFF_BITS * self.bit_s
        self.detection_s = DETECTION_BITS * self.bit_s

    def airtime_s(self, size_bytes: int) -> float:
        return 8 * size_bytes * self.bit_s

    def send_j(self, size_bytes: int, reach_m: float) -> float:
        return float(first_order_send_j(size_bytes, reach_m))

    def receive_j(self, size_bytes: int) -> float:
        return float(first_order_receive_j(size_bytes))

    def link_costs(self, reach_m: Floats, range_m: float, hearers: Floats) -> Floats:
        """What a byte costs its sender and all who hear it."""
        costs_j: Floats = first_order_send_j(1, reach_m) + hearers * first_order_receive_j(1)
        return costs_j
