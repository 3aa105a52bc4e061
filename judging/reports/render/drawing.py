"""Draw a figure from its plain data, as SVG, PDF or PNG."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from evaluation.output.drawing import (
    BLUE,
    DARK_GREY,
    GREY,
    ORANGE,
    draw_files,
    shortened,
    sized_axes,
)
from evaluation.systems import drawing as leaderboards

_LINE_COLOURS = (BLUE, ORANGE, "#1a7f4b", "#8e44ad")
# The shapes differ as well as the colours, so that a figure can be printed in grey.
_POINTS = {
    "reference": ("black", "D"),
    "higher": (BLUE, "^"),
    "lower": (ORANGE, "v"),
    "": (DARK_GREY, "o"),
}
_TICKS: dict[str, Any] = {"color": "black", "ls": "", "ms": 3.5, "mew": 0.8, "clip_on": False}
_NAMES_GAP = 0.1  # inches between the axes and the names of their rows or columns
_LONGEST_RUN_LABEL = 80
# A figure has room for the names of this many topics.
_MOST_TO_NAME = 80


def draw(kind: str, data: dict[str, Any], formats: Sequence[str]) -> dict[str, bytes]:
    """Return the figure's file in each format, by format."""
    return draw_files(_KINDS[kind], data, formats)


def _intervals(
    figure: Figure,
    *,
    measure: str,
    runs: list[str],
    means: list[float],
    intervals: list[list[float]] | None,
    kinds: list[str],
    legend: dict[str, str],
    notes: list[str],
) -> None:
    names = [shortened(run, _LONGEST_RUN_LABEL) for run in runs]
    width = max(5.4, 3.6 + 0.07 * max(map(len, names)))
    axes = sized_axes(figure, width, max(2, 1 + 0.15 * len(notes) + 0.14 * len(names)))
    for kind, (colour, marker) in _POINTS.items():
        if places := [place for place, own in enumerate(kinds) if own == kind]:
            if intervals:
                low, high = np.array(intervals)[places].T
                axes.hlines(places, low, high, color=colour, linewidth=0.9)
            points = [means[place] for place in places]
            axes.plot(points, places, marker, color=colour, ms=4, label=legend.get(kind))
            if kind == "reference":
                axes.axvline(points[0], color=colour, linewidth=0.6, linestyle="--", zorder=1)
    _name_rows(axes, names)
    label = shortened(measure) + (" with 95% confidence interval" if intervals else "")
    axes.set(xlabel="\n".join([label, *notes]), ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.3)
    if legend:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, fontsize=8, columnspacing=1)


def _name_rows(axes: Axes, names: list[str]) -> None:
    """Write a name to the left of each row. Matplotlib's own ticks are several times slower."""
    edge = axes.get_yaxis_transform()
    axes.set_yticks([])
    axes.plot([0] * len(names), range(len(names)), marker=TICKLEFT, transform=edge, **_TICKS)
    beside = edge + ScaledTranslation(-_NAMES_GAP, 0, axes.figure.dpi_scale_trans)
    for row, name in enumerate(names):
        axes.text(0, row, name, transform=beside, ha="right", va="center_baseline", size=8)


def _name_columns(axes: Axes, names: list[str]) -> None:
    """Write a name below each column, as `_name_rows` does, and move the axis's label down."""
    edge = axes.get_xaxis_transform()
    axes.set_xticks([])
    axes.plot(range(len(names)), [0] * len(names), marker=TICKDOWN, transform=edge, **_TICKS)
    below = edge + ScaledTranslation(0, -_NAMES_GAP, axes.figure.dpi_scale_trans)
    texts = [
        axes.text(column, 0, name, transform=below, ha="center", va="top", rotation=90, size=6)
        for column, name in enumerate(names)
    ]
    if texts:
        longest = max(text.get_window_extent().height for text in texts) / axes.figure.dpi
        axes.xaxis.labelpad += 72 * (_NAMES_GAP + longest)


def _scatter(
    figure: Figure,
    *,
    title: str,
    measures: list[str],
    across: list[float],
    up: list[float],
    leader: int,
    leader_name: str,
) -> None:
    axes = sized_axes(figure, 3.6, 3.3)
    axes.scatter(across, up, s=16, color=BLUE, alpha=0.65, linewidths=0)
    point = across[leader], up[leader]
    axes.scatter(*point, s=22, color=ORANGE, linewidths=0)
    on_right = point[0] > (np.nanmin(across) + np.nanmax(across)) / 2
    axes.annotate(
        shortened(leader_name),
        point,
        xytext=(0, 5),
        textcoords="offset points",
        ha="right" if on_right else "left",
        color=ORANGE,
        size=8,
    ).set_in_layout(False)
    xlabel, ylabel = (shortened(measure) for measure in measures)
    axes.set(xlabel=xlabel, ylabel=ylabel, title=title, ymargin=0.1)


def _histogram(
    figure: Figure,
    *,
    label: str,
    values: list[float],
    lines: list[tuple[str, float]],
) -> None:
    axes = sized_axes(figure, 5.4, 2.8)
    counts, edges = np.histogram(values, 30, (min(values) - 0.005, max(values) + 0.005))
    axes.stairs(counts, edges, fill=True, color=GREY)
    handles: list[Artist] = [Patch(color=GREY)]
    for number, (_, value) in enumerate(lines):
        colour = _LINE_COLOURS[number % len(_LINE_COLOURS)]
        handles.append(axes.axvline(value, color=colour, ls="--" if number else "-"))
    names = ["Random best passages", *(shortened(name) for name, _ in lines)]
    axes.set(xlabel=label, ylabel="Number of random trials")
    axes.legend(handles, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _differences(
    figure: Figure,
    *,
    measure: str,
    runs: list[str],
    topics: list[str],
    heights: list[float],
) -> None:
    axes = sized_axes(figure, 8, 3.4)
    # One collection is much quicker to draw than a rectangle for each topic.
    bars = [[(x - 0.4, 0), (x - 0.4, y), (x + 0.4, y), (x + 0.4, 0)] for x, y in enumerate(heights)]
    colours = [BLUE if height > 0 else ORANGE for height in heights]
    axes.add_collection(PolyCollection(bars, facecolors=colours, linewidths=0))
    axes.autoscale_view()
    axes.axhline(0, color="black", linewidth=0.6)
    if not topics:
        note = "No topic has a score for both runs."
        axes.text(0.5, 0.7, note, transform=axes.transAxes, ha="center")
    named = [shortened(topic) for topic in topics] if len(topics) <= _MOST_TO_NAME else []
    _name_columns(axes, named)
    axes.set(xlabel="Topic", ylabel=f"Difference in {shortened(measure)}", xmargin=0.01)
    axes.set_title(" minus ".join(shortened(run) for run in runs))


_KINDS: dict[str, Callable[..., None]] = {
    "intervals": _intervals,
    "scatter": _scatter,
    "histogram": _histogram,
    "differences": _differences,
    **leaderboards.KINDS,
}
