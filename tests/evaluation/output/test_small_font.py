"""Figures use a small copy of their font, unless it lacks one of their characters."""

from matplotlib import font_manager

from evaluation.output.drawing import draw_files
from evaluation.output.small_font import CHARACTERS, small_font


def font_of_figure_with(text, **style):
    written = []

    def paint(figure):
        written.append(figure.text(0.1, 0.5, text, **style))

    draw_files(paint, {}, ["svg"])
    return font_manager.get_font(font_manager.findfont(written[0].get_fontproperties()))


def test_only_plain_text_that_the_copy_can_show_uses_it():
    assert font_of_figure_with("Kendall’s τ = −0.5").num_glyphs < 200
    assert ord("ж") in font_of_figure_with("run ж").get_charmap()
    assert font_of_figure_with("run", weight="bold").style_name == "Bold"


def test_the_copy_is_made_again_if_the_cache_is_emptied(monkeypatch, tmp_path):
    monkeypatch.setattr("matplotlib.get_cachedir", lambda: str(tmp_path))
    whole = font_manager.findfont("DejaVu Sans")
    small_font(whole).unlink()
    path = small_font(whole)
    assert list(tmp_path.iterdir()) == [path]
    held = set(map(chr, font_manager.get_font(path).get_charmap()))
    assert held == set(filter(str.isprintable, CHARACTERS))
