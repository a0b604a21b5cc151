"""Data for the classic experiments."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cperceptron._data.rows import dense_array
from cperceptron._support import checks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def gaussians(
    means: ArrayLike, variance: float, n_per_class: int = 1000, seed: int | None = 42
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Two round clouds of points: class -1 about `means[0]`, then class +1 about `means[1]`.

    Each is drawn by `numpy.random.default_rng(seed).multivariate_normal`, with `variance` along
    every axis. Returns `X, y`.
    """
    centres = dense_array(means, "means")
    if len(centres) != 2:
        raise ValueError(f"means must hold two points, one for each class, not {len(centres)}")
    covariance = checks.number("variance", variance, at_least=0) * np.eye(centres.shape[1])
    count = checks.integer("n_per_class", n_per_class, at_least=1)
    rng = checks.seeded("seed", seed)
    X = np.vstack([rng.multivariate_normal(centre, covariance, count) for centre in centres])
    return X, np.repeat(np.array([-1, 1], np.int64), count)
