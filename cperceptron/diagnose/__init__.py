"""The test of linear separability, which decides whether the perceptron can converge."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cperceptron._data.labels import encode, encode_two
from cperceptron._data.rows import dense_array
from cperceptron._support.extras import require
from cperceptron.diagnose.result import Separability

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["Separability", "separability"]


def separability(X: ArrayLike, y: ArrayLike, *, time_limit: float = 30.0) -> Separability:
    """Test whether two classes are linearly separable, and so whether the perceptron can converge.

    It finds a separating hyperplane, or a few rows that no hyperplane separates. Either answer is verified
    for the float64 values of `X`, whatever the solver's tolerances. Needs the `diagnose` extra.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, dense.
    y : array-like of shape (n_rows,)
        Their labels, of at most two classes.
    time_limit : float, default 30.0
        After about this many seconds without a verified answer, the result is undecided.

    Returns
    -------
    Separability
        The answer and its evidence.

    Examples
    --------
    >>> from cperceptron import separability
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(X, [0, 0, 0, 1])
    Separable: a straight line divides the classes with a margin of 0.354, so from zero weights the
    perceptron converges after at most 51 updates.
    >>> separability(X, [0, 1, 1, 0]).separable
    False
    """
    if not time_limit > 0:
        raise ValueError(f"time_limit must be a positive number of seconds, not {time_limit!r}")
    points = dense_array(X)
    classes, codes = encode(y, len(points))
    if len(classes) > 1:
        codes = encode_two(y, len(points))[1]
    elif classes.tolist()[0] not in (-1, 0):
        codes = codes + 1  # a single class is positive, unless its label is -1 or 0
    require("scipy", "diagnose")
    from cperceptron.diagnose.search import decide

    return decide(points, 2.0 * codes - 1.0, time_limit)
