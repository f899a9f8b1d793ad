"""Names for the array types that cross module borders."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Codes = NDArray[np.int32]  # classes, terms, levels, nodes
Rows = NDArray[np.int64]  # row numbers, offsets and counts
Keys = NDArray[np.uint64]  # hashes
Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
