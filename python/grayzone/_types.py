"""The names that annotations use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]

Formula = tuple[str, dict[str, float]]
"""A rule or a statistic that Rust knows, and its parameters: see rust/bindings/src/formulas.rs."""
