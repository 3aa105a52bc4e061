"""The types of data that compiled functions take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Shorts = NDArray[np.uint16]
#: A NumPy record of named whole numbers. Algorithms keep one as `state.now`.
Counters = Any


def counters(**values: int) -> Counters:
    """Return named whole numbers that compiled code can change, unlike the fields of a tuple."""
    return np.rec.array([tuple(values.values())], dtype=[(name, np.int64) for name in values])[0]
