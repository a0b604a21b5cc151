"""Which rows count, and how much: sample and class weights, and the validation split."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._data import arrays

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Subset:
    """Rows of X that have weight, by their numbers. `order` is None when that is all of them."""

    def __init__(self, order: NDArray[np.uint32] | None, n_rows: int, weights: NDArray[np.float64] | None):
        self.order = order
        self.count = n_rows if order is None else len(order)
        self.weight: float = self.count
        if weights is not None:
            with np.errstate(over="ignore"):
                self.weight = float((weights if order is None else weights[order]).sum())
            if not np.isfinite(self.weight):
                raise ValueError("sample_weight and class_weight overflow float64 in total: scale them down")

    def numbers(self) -> NDArray[np.uint32]:
        return np.arange(self.count, dtype=np.uint32) if self.order is None else self.order


def weighted_rows(n_rows: int, weights: NDArray[np.float64] | None) -> Subset:
    """The rows whose weight is not zero. The others are treated as if they were not there."""
    order = None if weights is None or weights.all() else weights.nonzero()[0].astype(np.uint32)
    return Subset(order, n_rows, weights)


def row_weights(
    sample_weight: object, class_weight: Any, classes: NDArray[Any], codes: NDArray[np.int32]
) -> NDArray[np.float64] | None:
    """Each row's sample weight times its class's weight, or None if neither is given."""
    weights = None if sample_weight is None else sample_weights(sample_weight, len(codes))
    if class_weight is None:
        return weights
    by_class = class_weights(class_weight, classes, codes, weights)
    with np.errstate(over="ignore", invalid="ignore"):  # Subset reports it.
        return by_class[codes] if weights is None else weights * by_class[codes]


def class_weights(
    class_weight: Any, classes: NDArray[Any], codes: NDArray[np.int32], weights: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    if class_weight == "balanced":
        return balanced(np.bincount(codes, weights, len(classes)))
    return listed_weights(class_weight, classes)


def sample_weights(sample_weight: object, n_rows: int) -> NDArray[np.float64]:
    array = arrays.real_array(sample_weight, "sample_weight")
    if array.ndim == 0:
        array = np.full(n_rows, array)
    if array.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), one for each row, not {array.shape}")
    weights = arrays.finite_floats(array, "sample_weight")
    row = weights.argmin()
    if weights[row] < 0:
        raise ValueError(f"sample_weight must not be negative, but has {weights[row]} at row {row}")
    return weights


def balanced(totals: NDArray[Any]) -> NDArray[np.float64]:
    """Class weights that give the same total to each class that has any."""
    present = totals > 0
    weights = np.zeros(len(totals))
    with np.errstate(over="ignore", invalid="ignore"):
        weights[present] = totals[present].sum() / (present.sum() * totals[present])
    return weights


def listed_weights(class_weight: dict[Any, float], classes: NDArray[Any]) -> NDArray[np.float64]:
    labels = classes.tolist()
    strangers = class_weight.keys() - set(labels)
    # A fold may lack a class that has a weight. If a class lacks a weight as well, it is a typing error.
    if strangers and not class_weight.keys() >= set(labels):
        raise ValueError(f"class_weight names {min(map(repr, strangers))}, which is not among the classes")
    return np.array([class_weight.get(label, 1) for label in labels], np.float64)


def split(
    rows: Subset,
    codes: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
    fraction: float,
    generator: np.random.BitGenerator,
) -> tuple[Subset, Subset]:
    """Training and validation rows, stratified. Every class keeps at least one row for training."""
    drawn = np.random.Generator(generator).permutation(rows.numbers())
    drawn = drawn[codes[drawn].argsort(kind="stable")]
    sizes = np.bincount(codes[drawn])
    ends = sizes.cumsum()
    # Rounding the running total spreads the remainders over the classes.
    held = np.minimum(np.diff(np.ceil(ends * fraction), prepend=0), np.maximum(sizes - 1, 0))
    runs = np.column_stack([held, sizes - held]).astype(np.intp)
    is_held = np.tile([True, False], len(sizes)).repeat(runs.ravel())
    training, validation = (Subset(np.sort(drawn[part]), len(codes), weights) for part in (~is_held, is_held))
    return training, validation


def check_some_count(n_weighted_rows: int) -> None:
    if n_weighted_rows == 0:
        raise ValueError("every row's weight is zero: sample_weight and class_weight leave nothing to learn")


def check_some_held(n_validation_rows: int) -> None:
    if n_validation_rows == 0:
        raise ValueError("early_stopping has no rows to validate on: add rows or raise validation_fraction")
