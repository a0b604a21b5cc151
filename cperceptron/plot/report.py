"""The picture of `cperceptron train`: the training curve, recall and precision, and the confusion matrix."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cperceptron._linear.history import History
from cperceptron._support.wording import counted
from cperceptron.plot.curves import accuracy
from cperceptron.plot.style import PLAIN_TEXT, colour, percent, shortened

MAX_BARRED_CLASSES = 20
MAX_NAMED_CLASSES = 30  # on the axes of the matrix
MAX_COUNTED_CLASSES = 12  # beyond this, a cell of the matrix has no room for its number


def report_figure(report: dict[str, Any], kind: str, history: History) -> Figure:
    """`kind` is the word for the rows that the model is judged on."""
    prefix, n_rows = ("test", report["test_rows"]) if report["test"] else ("train", report["rows"])
    confusion = report[f"{prefix}_confusion"]
    n_panels = 2 if confusion is None else 3
    figure = Figure((5.4 * n_panels, 5.4), layout="constrained")
    panels = figure.subplots(1, n_panels)
    accuracy(history, panels[0]).set_title("Training")
    _by_class(panels[1], report[f"{prefix}_by_class"])
    if confusion is not None:
        _confusion(panels[2], np.array(confusion), report["classes"])
    title = (
        f"Accuracy {percent(report[f'{prefix}_accuracy'])} on {counted(n_rows, f'{kind} row')}; "
        f"the majority class has {percent(report[f'{prefix}_majority_share'])}"
    )
    if report["warning"]:
        title += "\n" + textwrap.fill(f"Warning: {report['warning']}", 55 * n_panels)
    figure.suptitle(title, color="#B3261E" if report["warning"] else "black", **PLAIN_TEXT)
    return figure


def _by_class(ax: Axes, classes: list[dict[str, Any]]) -> None:
    title = "By class"
    if len(classes) > MAX_BARRED_CLASSES:
        classes = sorted((c for c in classes if c["rows"]), key=lambda c: c["recall"])[:MAX_BARRED_CLASSES]
        title = f"The {len(classes)} classes of lowest recall"
    for index, measure in enumerate(["recall", "precision"]):
        shares = [entry[measure] for entry in classes]
        places = np.arange(len(classes)) + 0.4 * index - 0.2
        bars = ax.barh(places, [share or 0 for share in shares], 0.4, color=colour(index), label=measure)
        written = ["n/a" if share is None else f"{share:.1%}" for share in shares]
        ax.bar_label(bars, written, padding=2, fontsize="small" if len(classes) <= 10 else "xx-small")
    names = [f"{shortened(entry['class'], 28)} ({entry['rows']:,})" for entry in classes]
    ax.set_yticks(range(len(classes)), names, fontsize="small", **PLAIN_TEXT)
    ax.set(title=title, ylabel="class (rows)", xlim=(0, 1.17), ylim=(len(classes) - 0.4, -0.6))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.06), ncols=2, frameon=False)


def _confusion(ax: Axes, counts: Any, labels: list[str]) -> None:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    ax.set(title="Confusion, shaded by share of the row", xlabel="predicted class", ylabel="true class")
    names = [shortened(label, 16) for label in labels] if len(labels) <= MAX_NAMED_CLASSES else []
    slant: dict[str, Any] = (
        {"rotation": 45, "ha": "right"} if max(map(len, names), default=0) * len(names) > 40 else {}
    )
    ax.set_xticks(range(len(names)), names, fontsize="small", **slant, **PLAIN_TEXT)
    ax.set_yticks(range(len(names)), names, fontsize="small", **PLAIN_TEXT)
    if len(labels) <= MAX_COUNTED_CLASSES:
        size = "medium" if len(labels) <= 6 else "x-small"
        for (row, column), count in np.ndenumerate(counts):
            shade = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=shade, fontsize=size)
