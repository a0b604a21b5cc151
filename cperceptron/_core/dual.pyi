from typing import Any

import numpy as np
from numpy.typing import NDArray

def add_sparse_products(
    products: NDArray[Any], left: tuple[NDArray[Any], ...], right: tuple[NDArray[Any], ...]
) -> None: ...
def add_terms(
    formula: dict[str, Any],
    products: NDArray[Any],
    term_halves: NDArray[Any],
    halves: NDArray[Any],
    coefficients: NDArray[np.float64],
    scores: NDArray[np.float64],
) -> None: ...
def visit(
    formula: dict[str, Any],
    products: NDArray[Any],
    halves: NDArray[Any],
    scores: NDArray[np.float64],
    order: NDArray[np.int64],
    labels: NDArray[np.int32],
    steps: NDArray[np.float64],
    threshold: float,
    slots: NDArray[np.int64],
    room: int,
) -> tuple[int, NDArray[np.int64], NDArray[np.float64], NDArray[np.bool_]]: ...
