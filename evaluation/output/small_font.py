"""Makes a copy of the figures' font that has only the characters that most figures need.

A PDF holds the part of its font that it uses. Cutting that part out of the whole font, which has
6,000 characters, takes as long as drawing the figure in all three formats.
"""

import hashlib
import string
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib

CHARACTERS = frozenset(string.printable + "τ’…−")


def small_font(whole: str) -> Path:
    """Return the file of the copy, given that of the font. The copy is kept in Matplotlib's cache.

    The copy keeps the spacing between pairs of letters, but does not join letters such as "fi".
    """
    recipe = f"{whole} {matplotlib.__version__} {sorted(CHARACTERS)}"
    name = f"prefbest-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.ttf"
    path = Path(matplotlib.get_cachedir(), name)
    if not path.exists():
        from fontTools import subset  # fontTools is slow to load

        options = subset.Options(glyph_names=True, notdef_outline=True, hinting=False)
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=map(ord, CHARACTERS))
        with subset.load_font(whole, options) as font, TemporaryDirectory(dir=path.parent) as new:
            subsetter.subset(font)
            font.save(Path(new, name))
            Path(new, name).replace(path)  # so that another process never reads half a file
    return path
