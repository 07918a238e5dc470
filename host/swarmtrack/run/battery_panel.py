"""The report's panel of how long the batteries last."""

from matplotlib.axes import Axes

from .result import Run


def draw_batteries(axes: Axes, run: Run, node_colour: str, tag_colour: str) -> None:
    """How many boards are still running on each day. Only for a run that `has_real_batteries`."""
    life_days = {int(board): days for board, days in run.summary["batteries"]["life_days"].items()}
    groups = (("nodes", run.layout.ids.tolist(), node_colour), ("tags", run.tag_boards, tag_colour))
    for label, boards, colour in groups:
        if days := sorted(life_days[board] for board in boards if board in life_days):
            axes.step([0, *days], range(len(days), -1, -1), where="post", color=colour, label=label)
    axes.set_title("Batteries left", x=-0.15)
    axes.set(xlabel="days", xlim=(0, None), ylim=(0, None))
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend()
