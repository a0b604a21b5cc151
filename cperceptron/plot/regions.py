"""What a model decides: its regions, its boundary and its errors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from numpy.typing import NDArray

from cperceptron._data.labels import encode, encode_as, encode_two
from cperceptron.perceptron import Perceptron
from cperceptron.plot.geometry import Floats, region, segment
from cperceptron.plot.points import Points, as_lines, read_features
from cperceptron.plot.style import BOUNDARY, add_legend, axes_or_new, colour


def boundary(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw the points by class, each class's region, the boundary, and a ring on each misclassified point.

    `model` is a `Perceptron`, a `PerceptronClassifier` or a pair `(w, b)`. A pair reads a score of zero as
    the negative class, like `bin_perceptron`. `X` has one or two features.
    """
    values = read_features(X)
    lines, classes, predicted = _read_model(model, X, values, y)
    points = Points.of(X, values, encode_as(y, len(values), classes), classes)
    wrong, view = predicted != points.codes, points.view()
    ax = axes_or_new(ax)

    scorers = np.vstack([np.zeros(3), lines]) if len(lines) == 1 else lines
    regions = {code: region(view, scorers, code) for code in range(len(scorers))}
    regions = {code: polygon for code, polygon in regions.items() if len(polygon) > 2}
    if not lines.any():  # the tie rule decides everywhere
        regions = {predicted[0]: regions[0]}
    for code, polygon in regions.items():
        ax.add_artist(Polygon(polygon, facecolor=colour(code), alpha=0.12, lw=0, zorder=0, gid="region"))

    note = points.draw(ax, view, wrong, f"misclassified: {wrong.sum():,} of {len(wrong):,}")
    if len(regions) == 1:
        reason = "boundary out of view" if (scorers != scorers[0])[:, :2].any() else "no boundary: w is zero"
        ax.plot([], [], " ", label=reason)
    else:
        edges = [segment(view, lines[0])] if len(lines) == 1 else _inner_edges(list(regions.values()), view)
        for index, edge in enumerate(edges):
            ax.plot(*edge.T, label=None if index else "boundary", gid="boundary", **BOUNDARY)
    add_legend(ax, note)
    return ax


def _read_model(model: Any, X: Any, values: Floats, y: Any) -> tuple[Floats, NDArray[Any], NDArray[np.int32]]:
    """The model's lines, its classes, and the class it gives each row."""
    if isinstance(model, tuple | list) and len(model) == 2:
        lines = as_lines(model[0], model[1], values.shape[1])
        scores = sum(values[:, [j]] * lines[:, j] for j in range(values.shape[1])) + lines[:, 2]
        if len(lines) == 1:
            return lines, encode_two(y, len(values))[0], (scores[:, 0] > 0).astype(np.int32)
        if len(classes := encode(y, len(values))[0]) != len(lines):
            raise ValueError(f"w has a row for each of {len(lines)} classes, but y holds {len(classes)}")
        return lines, classes, scores.argmax(axis=1).astype(np.int32)
    if isinstance(model, Perceptron):
        w, b, classes = model.w, model.b, model.classes
    elif hasattr(model, "coef_"):
        w, b, classes = model.coef_, model.intercept_, model.classes_
    else:
        raise TypeError("model must be a Perceptron, a fitted PerceptronClassifier or a pair (w, b)")
    return as_lines(w, b, values.shape[1]), classes, encode_as(model.predict(X), len(values), classes)


def _inner_edges(polygons: list[Floats], view: Floats) -> list[Floats]:
    edges = (polygon[[index - 1, index]] for polygon in polygons for index in range(len(polygon)))
    return [edge for edge in edges if not any((edge == corner).all(axis=0).any() for corner in view)]
