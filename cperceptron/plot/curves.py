"""Accuracy by epoch, for one run or several."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cperceptron._linear.history import History
from cperceptron._support.wording import counted
from cperceptron.perceptron import Perceptron
from cperceptron.plot.style import COLOURS, add_legend, axes_or_new, colour, marker, percent

MAX_EPOCHS_WITH_MARKERS = 30


class Run(NamedTuple):
    measure: str
    training: list[float]
    validation: list[float]
    converged: bool

    @property
    def epochs(self) -> range:
        return range(1, len(self.training) + 1)


def accuracy(model: Any, ax: Axes | None = None) -> Axes:
    """Draw accuracy by epoch, and mark the best epoch and convergence.

    Parameters
    ----------
    model : Perceptron or PerceptronClassifier
        A fitted model. One that held out rows for early stopping gets a validation curve too, which then
        decides the best epoch.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from cperceptron import Perceptron, plot
    >>> model = Perceptron(1, lr=1, shuffle=False).fit([[1], [2], [3], [4]], [0, 0, 0, 1])
    >>> ax = plot.accuracy(model)
    >>> ax.get_legend_handles_labels()[1][-1]
    'converged after 10 epochs'
    >>> ax.figure.savefig("accuracy.png")
    """
    run = _read_run(model)
    ax = axes_or_new(ax)
    last = len(run.training)
    for index, (name, curve) in enumerate([(run.measure, run.training), ("validation", run.validation)]):
        if curve:
            dots = marker(index) if last <= MAX_EPOCHS_WITH_MARKERS else ""
            label = f"{name}, ends at {percent(curve[-1])}"
            ax.plot(run.epochs, curve, color=colour(index), marker=dots, ms=4, lw=1.3, label=label, gid=name)
    deciding_curve = run.validation or run.training
    best = int(np.argmax(deciding_curve))
    label = f"best: {percent(deciding_curve[best])} in epoch {best + 1:,}"
    ax.plot(
        best + 1,
        deciding_curve[best],
        "*",
        color="#D55E00",
        mec="black",
        mew=0.6,
        ms=14,
        label=label,
        gid="best",
    )
    if run.converged:
        label = f"converged after {counted(last, 'epoch')}"
        ax.axvline(last, color="#009E73", ls="--", zorder=1, label=label, gid="converged")
    _format_axes(ax, last)
    add_legend(ax, None if run.converged else f"not converged after {counted(last, 'epoch')}")
    return ax


def runs(models: Iterable[Any], ax: Axes | None = None, *, labels: Iterable[object] | None = None) -> Axes:
    """Draw the training accuracy of several runs by epoch, with a marker where each ends.

    Parameters
    ----------
    models : iterable of Perceptron or PerceptronClassifier
        Fitted models. More than seven are drawn in one colour, and the legend gives the range of their
        final accuracies.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure is made.
    labels : iterable, optional
        A name for each model in the legend. By default "run 1", "run 2" and so on.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from cperceptron import datasets, fit_many, plot
    >>> X, y = datasets.gaussians([(3, 3), (4, 4)], variance=1.5)
    >>> ax = plot.runs(fit_many(X, y, seeds=[0, 1]), labels=["seed 0", "seed 1"])
    >>> ax.get_legend().get_title().get_text()
    '0 of 2 runs converged'
    """
    read = [_read_run(model) for model in models]
    if not read:
        raise ValueError("models is empty")
    names = [f"run {i + 1}" for i in range(len(read))] if labels is None else list(map(str, labels))
    if len(names) != len(read):
        raise ValueError(f"labels has {len(names)} names for {counted(len(read), 'model')}")
    ax = axes_or_new(ax)
    few = len(read) <= len(COLOURS)
    ends = []
    for index, run in enumerate(read):
        shade, shape = (colour(index), marker(index)) if few else (colour(0), marker(0))
        ax.plot(
            run.epochs,
            run.training,
            color=shade,
            lw=0.9,
            alpha=0.8 if few else max(0.02, 3 / len(read)),
            gid="run",
        )
        end = (len(run.training), run.training[-1])
        ends += ax.plot(*end, color=shade, marker=shape, mec="black", mew=0.6, ms=7, zorder=3, gid="end")
    finals = [run.training[-1] for run in read]
    if few:
        names = [f"{name}: ends at {percent(final)}" for name, final in zip(names, finals, strict=True)]
    else:
        names = [f"ends from {percent(min(finals))} to {percent(max(finals))}"]
    _format_axes(ax, max(len(run.training) for run in read), room_below=0.4)
    title = f"{sum(run.converged for run in read)} of {counted(len(read), 'run')} converged"
    add_legend(
        ax, title, handles=ends[: len(names)], labels=names, loc="lower center", ncols=1 + (len(names) > 2)
    )
    return ax


def _read_run(model: Any) -> Run:
    if isinstance(model, Perceptron):
        run = Run("training", model.accuracy_history, [], model.converged)
    elif isinstance(model, History):
        run = Run("training (right when visited)", model.accuracy, model.validation_accuracy, model.converged)
    elif hasattr(model, "decision_function"):
        records = getattr(model, "history_", [])
        run = Run(
            "training (right when visited)",
            [record["accuracy"] for record in records],
            [record["validation_accuracy"] for record in records if "validation_accuracy" in record],
            getattr(model, "converged_", False),
        )
    else:
        raise TypeError(f"model must be a Perceptron or a PerceptronClassifier, not {type(model).__name__}")
    if not run.training:
        raise ValueError("model has no epochs to draw; call fit first")
    return run


def _format_axes(ax: Axes, last_epoch: int, room_below: float = 0.3) -> None:
    low, high = ax.dataLim.intervaly
    span = max(high - low, 0.05)
    ax.set(xlabel="epoch", ylabel="accuracy", xlim=(0.5 - 0.02 * last_epoch, 0.5 + 1.02 * last_epoch))
    ax.set_ylim(max(high - (1 + room_below) * span, -0.02), high + 0.08 * span)  # the room is for the legend
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(alpha=0.25)
