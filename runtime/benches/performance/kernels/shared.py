"""The types of every family's peers."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Work = Callable[[], object]
