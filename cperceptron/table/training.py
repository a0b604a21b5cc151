"""Fits a `TableModel` to training examples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cperceptron._linear.learner import Learner
from cperceptron._linear.options import Options
from cperceptron._linear.training import fit
from cperceptron.table.examples import Examples
from cperceptron.table.model import Evaluation, TableModel


@dataclass(frozen=True)
class TrainingRun:
    model: TableModel
    learner: Learner
    training: Evaluation
    holdout: Evaluation


def fit_examples(data: Examples, options: Options, on_epoch: Callable[..., Any] | None = None) -> TrainingRun:
    X, y = (data.X, data.y) if data.training is None else (data.X[data.training], data.y[data.training])
    learner = fit(X, y, options, on_epoch=on_epoch)
    right = learner.predict(data.X, options.n_jobs) == data.y
    training = Evaluation(int((right if data.training is None else right[data.training]).sum()), len(y))
    holdout = Evaluation(int(right.sum()) - training.right, len(right) - len(y))
    return TrainingRun(TableModel(learner, data.preparation, data.classes), learner, training, holdout)
