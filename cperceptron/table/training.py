"""Fits a `TableModel` to training examples."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cperceptron._linear.history import History
from cperceptron._linear.options import Options
from cperceptron._linear.training import fit
from cperceptron.table.examples import Examples
from cperceptron.table.model import Evaluation, TableModel

if TYPE_CHECKING:
    from cperceptron._linear.training import OnEpoch


@dataclass(frozen=True)
class TrainingRun:
    model: TableModel
    history: History
    training: Evaluation
    holdout: Evaluation


def fit_examples(data: Examples, options: Options, on_epoch: OnEpoch | None = None) -> TrainingRun:
    X, y = (data.X, data.y) if data.training is None else (data.X[data.training], data.y[data.training])
    _, linear, history = fit(X, y, options.checked(), on_epoch=on_epoch)
    right = linear.predict(data.X, options.n_jobs) == data.y
    training = Evaluation(int((right if data.training is None else right[data.training]).sum()), len(y))
    holdout = Evaluation(int(right.sum()) - training.right, len(right) - len(y))
    return TrainingRun(TableModel(linear, data.preparation, data.classes), history, training, holdout)
