"""Fitting the kernel classifier, with the linear one's supervision of the epochs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from cperceptron._data import labels, rows, weighting
from cperceptron._kernel import parallel, scaling
from cperceptron._kernel.function import Kernel
from cperceptron._kernel.model import KernelModel
from cperceptron._kernel.trainer import KernelTrainer
from cperceptron._linear import training
from cperceptron._linear.stopping import Patience
from cperceptron._linear.training_set import TrainingSet

if TYPE_CHECKING:
    from collections.abc import Callable

    from cperceptron._kernel.options import KernelOptions
    from cperceptron._linear.history import History


class _Impatience(Patience):
    """A kernel can learn any rows by heart, so a slow fall in their mistakes says little of new rows."""

    FULL_EPOCH_ROWS = 1000
    AUTO_TOL, AUTO_PART = 0.015, 0.1


class KernelFit(NamedTuple):
    """Training cannot go on from a fit, since that needs every row's scores. So its state is its model."""

    model: KernelModel
    history: History

    @property
    def state(self) -> KernelModel:
        return self.model

    def model_for(self, X: object) -> KernelModel:
        return self.model


def fit(
    X: object,
    y: object,
    options: KernelOptions,
    sample_weight: object = None,
    on_epoch: Callable[[dict[str, Any], Callable[[], Any]], object] | None = None,
) -> KernelFit:
    """The options must be checked."""
    data, shared = rows.read(X, n_jobs=options.n_jobs), options.shared()
    classes, codes = labels.encode(y, data.n_rows)
    labels.check_classes(classes)
    examples = TrainingSet(data, classes, codes, sample_weight, shared, shared.splitter())
    weighting.check_some_count(examples.training.count)
    weighting.check_some_held(examples.judged.count)
    kernel, unit = Kernel.of(options, *scaling.measure(examples, options), examples.training.count)
    trainer = KernelTrainer(examples, classes, kernel, unit, options)

    def with_vectors(fit: training.Fit) -> KernelFit:
        support, coefficients = trainer.support(fit.model.weights)
        model = KernelModel(classes, kernel, support, data.matrix[support], coefficients, fit.model.slope)
        return KernelFit(model, fit.history)

    def after_epoch(record: dict[str, Any], fit_so_far: Callable[[], training.Fit]) -> object:
        return on_epoch and on_epoch(record, lambda: with_vectors(fit_so_far()))

    with parallel.one_blas_thread():
        return with_vectors(training.train(trainer, shared, on_epoch and after_epoch, _Impatience))
