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
    """Whether a hyperplane separates two classes, with the evidence. Print it for a sentence."""

    separable: bool | None
    """None when neither answer could be proved."""
    reason: str
    w: NDArray[np.float64] | None = None
    b: float | None = None
    margin: float | None = None
    """Distance from this hyperplane to the nearest row. Another hyperplane may have a wider one."""
    max_updates: int | None = None
    """Novikoff's bound on the updates of a perceptron that starts from zero weights."""
    rows: NDArray[np.intp] | None = None
    """Indices of rows that no hyperplane separates."""

    def __bool__(self) -> bool:
        if self.separable is None:
            raise ValueError(f"the result is neither true nor false. {self}")
        return self.separable

    def __repr__(self) -> str:
        if self.separable is None:
            return f"Undecided: {self.reason}."
        if self.max_updates is None:
            return f"Not separable: {self.reason}, so the perceptron can never converge."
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
