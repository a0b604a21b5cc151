"""Could a run that did not converge ever have? Only if a hyperplane separates the classes."""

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
    """Find a hyperplane that separates the two classes, or a few rows that no hyperplane does.

    Either answer is proved for the float64 values of `X`, whatever the solver's tolerances. When no proof
    turns up within about `time_limit` seconds, the result's `separable` is None.
    """
    if not time_limit > 0:
        raise ValueError(f"time_limit must be a positive number of seconds, not {time_limit!r}")
    points = dense_array(X)
    classes, codes = encode(y, len(points))
    if len(classes) > 1:
        codes = encode_two(y, len(points))[1]
    elif classes.tolist()[0] not in (-1, 0):
        codes = codes + 1  # any other label that stands alone is the positive class
    require("scipy", "diagnose")
    from cperceptron.diagnose.search import decide

    return decide(points, 2.0 * codes - 1.0, time_limit)
