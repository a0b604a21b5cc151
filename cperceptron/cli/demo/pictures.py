"""The demo's pictures."""

from collections.abc import Iterator
from pathlib import Path

from cperceptron import plot  # first, because it names the extra if Matplotlib is missing

# isort: split
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cperceptron._support.files import replacing
from cperceptron.cli.demo.study import SEEDS, Study


def save_pictures(studies: list[Study], folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    names = []
    for name, figure in _figures(studies):
        with replacing(folder / name) as file:
            figure.savefig(file, format="png", dpi=110)
        names.append(name)
    return names


def _figures(studies: list[Study]) -> Iterator[tuple[str, Figure]]:
    together = Figure(figsize=(10, 7.2), layout="constrained")
    panels = together.subplots(2, len(studies), height_ratios=[3, 2])
    for study, (top, bottom) in zip(studies, panels.T, strict=True):
        prefix = f"experiment-{study.experiment.number}"
        figure, ax = _titled_figure(study)
        plot.boundary(study.model, study.X, study.y, ax)
        yield f"{prefix}-boundary.png", figure
        figure, ax = _titled_figure(study)
        plot.accuracy(study.model, ax)
        yield f"{prefix}-accuracy.png", figure
        plot.boundary(study.model, study.X, study.y, top).set_title(ax.get_title())
        plot.accuracy(study.model, bottom)
    bottom_row = panels[1]  # one scale, so that the curves can be compared
    for ax in bottom_row:
        ax.set_ylim(min(a.get_ylim()[0] for a in bottom_row), 1.04)
    figure, ax = _titled_figure(studies[-1])
    plot.runs(studies[-1].runs, ax, labels=[f"seed {seed}" for seed in SEEDS])
    yield f"experiment-{studies[-1].experiment.number}-runs.png", figure
    yield "experiments.png", together


def _titled_figure(study: Study) -> tuple[Figure, Axes]:
    figure = Figure(layout="constrained")
    return figure, figure.add_subplot(title=f"Experiment {study.experiment.number}: {study.experiment.name}")
