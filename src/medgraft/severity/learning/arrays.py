"""Names for the arrays that the learners pass about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

MISSING = -1
"""In an array of labels, which are places on a scale."""
