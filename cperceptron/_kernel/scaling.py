"""Each column's centre and scale, from the linear classifier's scaler."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import arrays, columns, sparse
from cperceptron._data.columns import UsedColumns
from cperceptron._support import checks, records

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._kernel.options import KernelOptions
    from cperceptron._linear.training_set import TrainingSet

_DENSE_SHARE = 1 / 8  # A sparse column with more values than this is quicker in BLAS, zeros and all.
_FEWEST_SPARSE_COLUMNS = 256
_FLOATS = records.saved(lambda array: arrays.convert(checks.array("it", array, "f", (None,)), np.float64))


@dataclass(frozen=True, eq=False)
class Scaling(records.Record):
    """A kernel sees (x - centre) * factor. Only the first columns, which are held dense, have centres."""

    used: UsedColumns = field(metadata=columns.SAVED)
    centres: NDArray[np.float64] = field(metadata=_FLOATS)
    factors: NDArray[np.float64] = field(metadata=_FLOATS)  # by slot, so the first is for unused columns
    variance: float = field(metadata=records.saved(partial(checks.number, "it", at_least=0)))  # in total

    def check(self) -> None:
        if self.used is None or not len(self.centres) < len(self.factors) == self.used.n_slots:
            raise ValueError("the centres and factors do not fit the columns")


def measure(examples: TrainingSet, options: KernelOptions) -> tuple[Scaling, float]:
    """The scaling, and the variance of all the values that it gives, taken as one list."""
    data = examples.data
    width, slot_columns = data.n_features, None
    if data.is_sparse and columns.is_wide(width, 16):  # A scaler holds about 16 values a column.
        found = UsedColumns(width)
        if (slots := found.add(sparse.indices(data.matrix))) is not None:
            data, slot_columns = data.renumbered(slots, found.n_slots), np.append(-1, found.columns)
    scaler = _core.kernels.Scaler(data.n_features, bool(options.scale), True)
    # The scaler clips outliers by the rows before them, so sorted rows would mislead it.
    _core.kernels.sample_rows(
        scaler, data.rows, np.random.default_rng(0).permutation(examples.training.numbers())
    )
    scaler.conclude(0)

    shares, means, variances, centres = np.zeros((4, data.n_features))
    shares[scaler.numbers], means[scaler.numbers], variances[scaler.numbers] = scaler.moments()
    if options.kernel == "rbf":  # Centring changes no distance, and saves float32's digits.
        centres = np.where(shares > _DENSE_SHARE, means, 0)
    elif options.scale:
        centred, at = scaler.centres()
        centres[centred] = at
    # A column that never varied has no scale, and can have taught nothing.
    factors = np.where(variances > 0, scaler.inverse_scales(), 0) if options.scale else np.ones_like(shares)

    # Picking the values out of an array pays only if it is wide and nearly all zero, as indicators are.
    is_sparse = data.is_sparse or (width >= _FEWEST_SPARSE_COLUMNS and shares.mean() < _DENSE_SHARE / 2)
    is_dense = (shares > _DENSE_SHARE) | (not is_sparse)
    order: NDArray[Any] = np.append(is_dense.nonzero()[0], ((shares > 0) & ~is_dense).nonzero()[0])
    variance = float((variances * factors * factors).sum())
    means = (means - centres) * factors if options.scale else means
    grand_mean = means.sum() / width
    between = ((means - grand_mean) ** 2).sum() + (width - len(means)) * grand_mean**2
    scaling = Scaling(
        UsedColumns(width, (order if slot_columns is None else slot_columns[order]).astype(np.int64)),
        centres[is_dense],
        np.append(0.0 if options.scale else 1.0, factors[order]),
        variance,
    )
    return scaling, float(variance + between) / width
