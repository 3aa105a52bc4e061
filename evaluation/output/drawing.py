"""Draws a figure from its plain data, as SVG, PDF or PNG."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text

from evaluation.output.small_font import CHARACTERS, small_font
from evaluation.output.spelling import respelled

BLUE, ORANGE, GREY, DARK_GREY = "#1f5fbf", "#c2570c", "#8a93a1", "#5b6472"
_FONT = "DejaVu Sans"  # Matplotlib includes this font.
_DOTS_PER_INCH = 200
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1,  # This saves a search for the title's place.
    "figure.dpi": _DOTS_PER_INCH,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
    "savefig.dpi": _DOTS_PER_INCH,
    "svg.fonttype": "none",
    "svg.hashsalt": "prefbest",  # This makes the same figure give the same file.
    "text.hinting": "no_hinting",  # Hinting is slow, and letters this large do not need it.
    "text.parse_math": False,  # A dollar sign in a run's name must not start a formula.
}
# With its usual metadata, a file would hold the time at which it was drawn.
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": dict.fromkeys(("Creator", "Date", "Format", "Type"))},
    "pdf": {"metadata": dict.fromkeys(("CreationDate",))},
    "png": {"pil_kwargs": {"compress_level": 2}},
}
_LONGEST_LABEL = 32
# Matplotlib's settings are global, and several web requests can draw at once.
_DRAWING = threading.Lock()


def draw_files(
    paint: Callable[..., None], data: dict[str, Any], formats: Sequence[str]
) -> dict[str, bytes]:
    """Return the figure's file in each format, by format. `paint` takes a figure and the data.

    Text in an SVG stays text, so the viewer's fonts can show any script. A PDF or PNG holds the
    shapes of the letters, so there a script that the font lacks is spelled in Latin letters.
    """
    files = {}
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for_font = _in_letters_of_font(data)
        for shown, group in groupby(formats, lambda each: data if each == "svg" else for_font):
            figure = FigureCanvasAgg(Figure()).figure
            paint(figure, **shown)
            _use_small_font(figure)
            _lay_out(figure)
            for each in group:
                figure.savefig(file := io.BytesIO(), format=each, **_OPTIONS[each])
                files[each] = file.getvalue()
    return files


def _use_small_font(figure: Figure) -> None:
    """Have the figure use the small copy of the font, if that has all its characters."""
    texts = figure.findobj(Text)
    if all(CHARACTERS.issuperset(text.get_text()) for text in texts):
        whole = font_manager.findfont(_FONT)
        small = small_font(whole)
        for properties in map(Text.get_fontproperties, texts):
            # A user's settings may name another font. Matplotlib remembers its answer under the
            # properties that it is given, so those must be a copy that does not change.
            if font_manager.findfont(properties.copy()) == whole:
                properties.set_file(small)


def _lay_out(figure: Figure) -> None:
    """Fix the places of the axes and their labels, so that no format works them out again."""
    TightLayoutEngine(pad=0.4).execute(figure)
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            axis.get_tightbbox()  # This moves the label to where the axes now are.
            to_axes = axis.label.get_transform() - axes.transAxes
            axis.set_label_coords(*to_axes.transform(axis.label.get_position()))


def _in_letters_of_font(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_letters_of_font(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_in_letters_of_font, value))
    return respelled(value, _characters().__contains__) if isinstance(value, str) else value


@cache
def _characters() -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(font_manager.findfont(_FONT)).get_charmap()))


def sized_axes(figure: Figure, width: float, height: float) -> Axes:
    """Return the only axes of a figure of this size in inches."""
    figure.set_size_inches(width, height)
    return figure.add_subplot()


def shortened(text: str, longest: int = _LONGEST_LABEL) -> str:
    """Shorten a label in the middle, because the names of related runs often differ at the end.

    Control characters become spaces, because XML cannot hold them.
    """
    text = "".join(char if char.isprintable() else " " for char in text)
    start = longest // 3
    return text if len(text) <= longest else f"{text[:start]}…{text[start + 1 - longest :]}"
