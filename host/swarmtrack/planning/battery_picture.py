"""The part of `check`'s picture that shows how long each battery lasts."""

import numpy as np
from matplotlib.axes import Axes

from ..run.style import BLIND, BUSY, INK, TRACKS
from .batteries import Batteries
from .wording import about

HEIGHT_IN = 3.2  # with its title and labels
MAX_LABELLED = 60
LABEL_CHARACTERS = 12
LEVEL_CHARACTERS = 3  # longer labels are slanted
MOST_MEDIANS = 4  # a longer bar is cut short, lest it flatten the rest
COLOURS = {"node": BUSY, "tag": TRACKS[0]}  # as in the report of a run


def draw_lives(axes: Axes, batteries: Batteries) -> None:
    """A bar for each board that has a battery: the nodes and then the tags, the shortest life first."""
    groups = batteries.groups
    days = np.concatenate([group.days for group in groups])
    is_labelled = len(days) <= MAX_LABELLED
    top = max(min(days.max(), MOST_MEDIANS * np.median(days)), batteries.wanted_days or 0)
    start = 0
    for group in groups:
        colour, label, heights = COLOURS[group.noun], f"{group.noun}s", np.minimum(group.days, top)
        if is_labelled:
            axes.bar(start + np.arange(len(heights)), heights, color=colour, label=label)
        else:
            axes.stairs(
                heights, start - 0.5 + np.arange(len(heights) + 1), fill=True, color=colour, label=label
            )
        start += len(group.days)
    if is_labelled:
        labels = [label[:LABEL_CHARACTERS] for group in groups for label in group.labels]
        is_level = max(map(len, labels)) <= LEVEL_CHARACTERS
        axes.set_xticks(
            range(len(days)), labels, rotation=0 if is_level else 45, ha="center" if is_level else "right"
        )
        for place, life in enumerate(days):
            axes.text(place, min(life, top), about(life), ha="center", va="bottom", size=8)
    else:
        axes.set(xticks=[], xlabel="boards, the shortest life first")
    axes.plot(days.argmin(), days.min() / 2, "X", color=BLIND, mec="white", ms=11, label="runs out first")
    if batteries.wanted_days:
        axes.axhline(batteries.wanted_days, color=INK, linestyle="--", linewidth=1, label="wanted")
    axes.set(xlim=(-0.7, len(days) - 0.3), ylim=(0, 1.12 * top), ylabel="days", title="Battery life")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
