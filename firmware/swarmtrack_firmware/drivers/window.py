"""Parts that measure over a window at the end of each period, while the network is quiet."""

from . import Driver


class WindowDriver(Driver):
    measuring = False
    is_long = False  # this window opens with its period

    def poll(self, now_ms: int) -> None:
        config = self.config
        inside = (
            (0 if self.is_long else config["opens_ms"]) <= now_ms % config["period_ms"] < config["closes_ms"]
        )
        if inside:
            self.measure(not self.measuring)
        elif self.measuring:
            self.finish()
        self.measuring = inside

    def measure(self, first: bool) -> None:
        """Called at each poll within the window."""

    def finish(self) -> None:
        """The window has closed: push its readings."""
