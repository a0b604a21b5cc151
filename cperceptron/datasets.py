"""Data for the classic experiments."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cperceptron._data.rows import dense_array
from cperceptron._support import checks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["gaussians"]


def gaussians(
    means: ArrayLike, variance: float, n_per_class: int = 1000, seed: int | None = 42
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Draw two classes of points from spherical Gaussian distributions.

    Parameters
    ----------
    means : array-like of shape (2, n_features)
        The mean of class -1, then that of class +1.
    variance : float
        The variance along every axis, in both classes.
    n_per_class : int, default 1000
        The number of points in each class.
    seed : int or None, default 42
        The classes are drawn in turn by ``numpy.random.default_rng(seed).multivariate_normal``. None gives
        new points on each call.

    Returns
    -------
    X : ndarray of shape (2 * n_per_class, n_features)
        The points, class -1 first.
    y : ndarray of shape (2 * n_per_class,)
        Their labels, -1 and +1.

    Examples
    --------
    >>> from cperceptron.datasets import gaussians
    >>> X, y = gaussians([(0, 0), (5, 5)], variance=0.5, n_per_class=3)
    >>> X.shape
    (6, 2)
    >>> y.tolist()
    [-1, -1, -1, 1, 1, 1]
    """
    centres = dense_array(means, "means")
    if len(centres) != 2:
        raise ValueError(f"means must hold two points, one for each class, not {len(centres)}")
    covariance = checks.number("variance", variance, at_least=0) * np.eye(centres.shape[1])
    count = checks.integer("n_per_class", n_per_class, at_least=1)
    rng = checks.seeded("seed", seed)
    X = np.vstack([rng.multivariate_normal(centre, covariance, count) for centre in centres])
    return X, np.repeat(np.array([-1, 1], np.int64), count)
