"""The answer of `separability`, and its wording."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ROWS_NAMED = 12


@dataclass(frozen=True, eq=False, repr=False)
class Separability:
    """The result of `separability`: whether a hyperplane separates two classes, with the evidence.

    It prints as a sentence. ``if result:`` reads `separable`, and raises ValueError if that is None.

    Attributes
    ----------
    separable : bool or None
        None if neither answer could be verified.
    reason : str
        The grounds for the answer, in words.
    w : ndarray of shape (n_features,) or None
        If separable, the weights of a hyperplane that has every row strictly on its own class's side.
    b : float or None
        If separable, the bias of that hyperplane.
    margin : float or None
        If separable, the distance from that hyperplane to the nearest row. Another may have a wider margin.
    max_updates : int or None
        If separable, Novikoff's bound on the updates of a perceptron that starts from zero weights.
    rows : ndarray of int or None
        If not separable, the indices of at most ``n_features + 2`` rows that no hyperplane separates.

    Examples
    --------
    >>> from cperceptron import separability
    >>> result = separability([[1], [2], [3]], ["a", "b", "a"])
    >>> result.separable, result.rows.tolist()
    (False, [0, 1, 2])
    """

    separable: bool | None
    reason: str
    w: NDArray[np.float64] | None = None
    b: float | None = None
    margin: float | None = None
    max_updates: int | None = None
    rows: NDArray[np.intp] | None = None

    def __bool__(self) -> bool:
        if self.separable is None:
            raise ValueError(f"the result is neither true nor false. {self}")
        return self.separable

    def __repr__(self) -> str:
        if self.separable is None:
            return f"Undecided: {self.reason}."
        if self.max_updates is None:
            return (
                f"Not separable: {self.reason}, so the perceptron can never converge. "
                "For a curved boundary, try cperceptron.sklearn.KernelPerceptronClassifier."
            )
        bound = _rounded_up(self.max_updates)
        return (
            f"Separable: {self.reason}, so from zero weights the perceptron converges "
            f"after at most {bound} update{'s' * (bound != '1')}."
        )


def hyperplane_name(n_features: int) -> str:
    return {1: "threshold", 2: "straight line", 3: "plane"}.get(n_features, "hyperplane")


def name_rows(rows: NDArray[np.intp]) -> str:
    if len(rows) > ROWS_NAMED:
        return f"the {len(rows)} rows listed in .rows"
    return f"rows {', '.join(map(str, rows[:-1]))} and {rows[-1]} (counted from 0)"


def _rounded_up(count: int) -> str:
    from decimal import ROUND_CEILING, Context  # the count can be too large for a float

    return f"{count:,}" if count < 10**12 else f"{Context(2, ROUND_CEILING).create_decimal(count):e}"
