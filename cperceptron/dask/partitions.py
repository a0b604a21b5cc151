"""What is done where a partition of the data lies. Any call may be repeated, so none changes its input."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from cperceptron import _core
from cperceptron._data import arrays, columns, labels, rows, sparse, weighting
from cperceptron._linear.state import TrainingState
from cperceptron._linear.trainer import LocalTrainer
from cperceptron._linear.training_set import TrainingSet
from cperceptron.dask.mixing import Outcome

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from cperceptron._core.kernels import RunningWeights, Scaler, Weights
    from cperceptron._data.columns import UsedColumns
    from cperceptron._linear.calibration import Sample
    from cperceptron._linear.options import Options

_SAMPLED = 1024  # the most rows of a partition that the scaler samples


class Partition(NamedTuple):
    """Rows in the layout that the core reads, with class numbers of their own."""

    number: int
    matrix: Any
    classes: NDArray[Any]
    codes: NDArray[np.int32]
    weights: NDArray[np.float64] | None


class Census(NamedTuple):
    """What planning needs to know of a partition. Rows of weight zero do not count."""

    classes: NDArray[Any]
    counts: NDArray[np.intp]  # rows, by class
    totals: NDArray[Any]  # weight, by class
    runs: int  # of rows with one label
    n_features: int
    n_bytes: int


class Survey(NamedTuple):
    """The census of some partitions, by their numbers, and a scaler that has sampled them all."""

    censuses: dict[int, Census]
    scaler: Scaler | None
    columns: NDArray[np.int64] | None  # that hold values, if all are sparse and that is worth knowing


class Located:
    """Adds the partition's number to an error about bad input, whose row numbers count from its start."""

    def __init__(self, number: int) -> None:
        self._number = number

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[Exception] | None, error: object, _: object) -> None:
        if kind is ValueError or kind is TypeError:
            raise kind(f"{error} (in partition {self._number})") from None


def as_block(X: Any) -> Any:
    """A chunk as the classifier takes it. Those of the `sparse` package become SciPy's."""
    return X.to_scipy_sparse() if hasattr(X, "to_scipy_sparse") else X


def read(number: int, block: Sequence[Any]) -> Partition | None:
    """Take in X, y and perhaps the sample weights. None stands for a partition without rows."""
    X, y, *sample_weight = block
    if not any(part.shape[0] for part in block):
        return None
    with Located(number):
        classes, codes = labels.encode(y, X.shape[0])
        if hasattr(X, "iloc") and not all(
            X.index.equals(part.index) for part in block if hasattr(part, "iloc")
        ):
            raise ValueError(
                "X and its labels or weights have different indexes: take them from one data frame"
            )
        weights = weighting.sample_weights(sample_weight[0], len(codes)) if sample_weight else None
        X = as_block(X)
        if sparse.is_sparse(X):
            return Partition(number, sparse.as_csr(X, "X"), classes, codes, weights)
        X = arrays.real_array(X, "X")
        return Partition(number, arrays.convert(X, arrays.float_type(X.dtype)), classes, codes, weights)


def survey(
    options: Options, known_classes: NDArray[Any] | None, _: int, partition: Partition | None
) -> Survey:
    """Check a partition, count its labels and sample its rows."""
    if partition is None:
        return Survey({}, None, np.empty(0, np.int64))
    number, X, classes, codes, weights = partition
    with Located(number):
        data = rows.read(X, n_jobs=1)
        data.check()
        if known_classes is not None:
            labels.renumber(classes, codes, known_classes)
    counted = np.ones(len(codes), bool) if weights is None else weights > 0
    if isinstance(options.class_weight, dict):
        counted &= np.array([options.class_weight.get(label, 1) > 0 for label in classes.tolist()])[codes]
    census = Census(
        classes,
        np.bincount(codes[counted], minlength=len(classes)),
        np.bincount(codes, weights, len(classes)),
        int(np.count_nonzero(np.diff(codes[counted], prepend=-1))),
        data.n_features,
        _n_bytes(X),
    )
    scaler = options.new_scaler(data.n_features)
    if scaler is not None and counted.any():
        numbers = counted.nonzero()[0]
        _core.kernels.sample_rows(
            scaler, data.rows, numbers[:: 1 + len(numbers) // _SAMPLED].astype(np.uint32)
        )
    wide = data.is_sparse and columns.is_wide(data.n_features, labels.MAX_CLASSES)
    return Survey({number: census}, scaler, _distinct(sparse.indices(data.matrix)) if wide else None)


def _distinct(indices: NDArray[Any]) -> NDArray[np.int64]:
    return np.asarray(pd.unique(indices), np.int64)


def joined(*surveys: Survey) -> Survey:
    censuses = {number: census for each in surveys for number, census in each.censuses.items()}
    scalers = [each.scaler for each in surveys if each.scaler is not None]
    known = [each.columns for each in surveys if each.columns is not None]
    used = _distinct(np.concatenate(known)) if len(known) == len(surveys) else None
    if not scalers or len({census.n_features for census in censuses.values()}) > 1:  # which `fit` reports
        return Survey(censuses, None, used)
    scaler = scalers[0].copy()
    for other in scalers[1:]:
        scaler.merge(other)
    return Survey(censuses, scaler, used)


class Plan(NamedTuple):
    """What all the shards of a fit have in common."""

    classes: NDArray[Any]
    options: Options
    seed: int  # of the validation split
    columns: UsedColumns | None = None
    n_slots: int = 0


class Shard:
    """One partition, or a few joined, ready to train on under the classes of the whole data."""

    def __init__(self, plan: Plan, number: int, *parts: Partition):
        classes, options, seed, used, _ = plan
        codes = np.concatenate([labels.renumber(part.classes, part.codes, classes) for part in parts])
        weights = None if parts[0].weights is None else np.concatenate([part.weights for part in parts])
        whole = Partition(number, _stacked([part.matrix for part in parts]), classes, codes, weights)
        self._made_from = plan, number, whole
        self._classes, self._number = classes, number
        splitter = np.random.PCG64([seed, number]) if options.early_stopping else None
        data = rows.read(whole.matrix, n_jobs=1)
        self._examples = TrainingSet(data, classes, codes, weights, options, splitter)
        if used is not None:
            self._examples.data = used.narrowed(data, plan.n_slots)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._made_from

    def __sizeof__(self) -> int:
        """Dask keeps a task near its data, and spills data to disk, by this size."""
        return _n_bytes(self._examples.data.matrix)

    def train(self, start: RunningWeights, seed: int) -> Outcome:
        """One epoch from the shared weights."""
        examples, generator = self._examples, np.random.PCG64([seed, self._number])
        weights = start.copy(examples.suits_by_class)
        if weights.scaler is not None:
            weights.scaler.conclude(weights.scaler.sampling["updates"], fixed=True)
        state = TrainingState(self._classes, weights, generator).prepared(examples.options, exact=False)
        (epoch,) = LocalTrainer(examples, state, 1).advance(1)
        return Outcome(
            _core.kernels.RunningWeights.mix([state.weights], [1]), examples.training.weight, epoch
        )

    def sample_scores(self, weights: Weights, count: int) -> Sample | None:
        return self._examples.sample_scores(weights, count) if self._examples.judged.count else None

    def errors(self, weights: Weights) -> NDArray[np.float64]:
        """The weight of the validation rows, or else of the training rows, that are wrong, and of all."""
        judged = self._examples.judged
        share = self._examples.error_share(weights) if judged.count else 0
        return np.array([share * judged.weight, judged.weight])

    def is_separated_by(self, weights: Weights) -> bool:
        return self._examples.is_separated_by(weights)


def _n_bytes(X: Any) -> int:
    return int(X.data.nbytes + X.indices.nbytes if sparse.is_sparse(X) else X.nbytes)


def _stacked(matrices: list[Any]) -> Any:
    if len(matrices) == 1:
        return matrices[0]
    if not any(map(sparse.is_sparse, matrices)):
        return np.concatenate(matrices)
    from scipy.sparse import csr_array, vstack

    return vstack(list(map(csr_array, matrices)), format="csr")
