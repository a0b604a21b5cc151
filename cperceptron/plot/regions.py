"""A model's decision regions, decision boundary and errors."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from numpy.typing import NDArray

from cperceptron._data.labels import encode, encode_as, encode_two
from cperceptron._linear.scoring import class_numbers
from cperceptron.perceptron import Perceptron
from cperceptron.plot.geometry import Floats, region, segment
from cperceptron.plot.points import Points, as_lines, read_features
from cperceptron.plot.style import BOUNDARY, add_legend, axes_or_new, colour

GRID = 300  # points a side, at which a curved boundary is traced


def boundary(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw the points by class, the decision regions and boundary, and a ring on each misclassified point.

    Parameters
    ----------
    model : Perceptron, PerceptronClassifier, KernelPerceptronClassifier or (w, b)
        A model, or its weights and bias. A pair reads a score of zero as the negative class, like
        `bin_perceptron`.
    X : array-like of shape (n_rows, 1) or (n_rows, 2)
        The points. Of more than 5,000, a sample is drawn. A data frame's column names label the axes.
    y : array-like of shape (n_rows,)
        Their true labels.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from cperceptron import Perceptron, datasets, plot
    >>> X, y = datasets.gaussians([(3, 3), (4, 4)], variance=1.5)
    >>> ax = plot.boundary(Perceptron(2).fit(X, y), X, y)
    >>> ax.get_legend_handles_labels()[1]
    ['class -1', 'class 1', 'misclassified: 598 of 2,000', 'boundary']
    """
    values = read_features(X)
    lines, classes, predicted = _read_model(model, X, values, y)
    points = Points.of(X, values, encode_as(y, len(values), classes), classes)
    wrong, view = predicted != points.codes, points.view()
    ax = axes_or_new(ax)
    note = points.draw(ax, view, wrong, f"misclassified: {wrong.sum():,} of {len(wrong):,}")
    if lines is None:
        _draw_curved(ax, *_grid_scores(model, view, values.shape[1]))
    else:
        _draw_straight(ax, view, lines, predicted[0])
    add_legend(ax, note)
    return ax


def _draw_straight(ax: Axes, view: Floats, lines: Floats, tie_class: int) -> None:
    class_lines = np.vstack([np.zeros(3), lines]) if len(lines) == 1 else lines
    regions = {code: region(view, class_lines, code) for code in range(len(class_lines))}
    regions = {code: polygon for code, polygon in regions.items() if len(polygon) > 2}
    if not lines.any():  # the tie rule decides everywhere
        regions = {tie_class: regions[0]}
    for code, polygon in regions.items():
        ax.add_artist(Polygon(polygon, facecolor=colour(code), alpha=0.12, lw=0, zorder=0, gid="region"))

    if len(regions) == 1:
        reason = (
            "boundary out of view"
            if (class_lines != class_lines[0])[:, :2].any()
            else "no boundary: w is zero"
        )
        ax.plot([], [], " ", label=reason)
    else:
        edges = [segment(view, lines[0])] if len(lines) == 1 else _inner_edges(list(regions.values()), view)
        for index, edge in enumerate(edges):
            ax.plot(*edge.T, label=None if index else "boundary", gid="boundary", **BOUNDARY)


def _grid_scores(model: Any, view: Floats, n_features: int) -> tuple[Floats, Floats, Floats]:
    """A grid's two coordinates, and each class's scores on it."""
    xs, ys = np.meshgrid(*np.linspace(view[0], view[1], GRID).T)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # X's own were checked.
        scores = model.decision_function(np.column_stack([xs.ravel(), ys.ravel()][:n_features]))
    by_class = np.array([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores.T
    return xs, ys, by_class.reshape(-1, GRID, GRID)


def _draw_curved(ax: Axes, xs: Floats, ys: Floats, scores: Floats) -> None:
    """A class's region is where its lead over the best of the others is positive."""
    winners = scores.argmax(axis=0)
    second, best = np.sort(scores, axis=0)[-2:]
    codes = np.unique(winners)
    for code in codes:
        lead = np.where(winners == code, np.maximum(best - second, 1e-300), scores[code] - best)
        shade = ax.contourf(xs, ys, lead, [0, np.inf], colors=[colour(code)], alpha=0.12, zorder=0)
        shade.set_gid("region")
        if code != codes[-1]:  # The others have drawn all of the last one's edges.
            edges = ax.contour(xs, ys, lead, [0])
            edges.remove()  # Plain lines share the straight boundary's style and legend entry.
            for edge in edges.allsegs[0]:
                ax.plot(*edge.T, gid="boundary", **BOUNDARY)
    if len(codes) == 1:
        ax.plot([], [], " ", label="boundary out of view")
    else:
        ax.lines[-1].set_label("boundary")


def _read_model(
    model: Any, X: Any, values: Floats, y: Any
) -> tuple[Floats | None, NDArray[Any], NDArray[np.integer[Any]]]:
    """The model's lines unless it is curved, its classes, and the class it gives each row."""
    if isinstance(model, tuple | list) and len(model) == 2:
        lines = as_lines(model[0], model[1], values.shape[1])
        scores = sum(values[:, [j]] * lines[:, j] for j in range(values.shape[1])) + lines[:, 2]
        if len(lines) == 1:
            return lines, encode_two(y, len(values))[0], class_numbers(scores)
        if len(classes := encode(y, len(values))[0]) != len(lines):
            raise ValueError(f"w has a row for each of {len(lines)} classes, but y holds {len(classes)}")
        return lines, classes, class_numbers(scores)
    if isinstance(model, Perceptron):
        w, b, classes = model.w, model.b, model.classes
    elif hasattr(model, "coef_"):
        w, b, classes = model.coef_, model.intercept_, model.classes_
    elif hasattr(model, "dual_coef_"):
        return None, model.classes_, encode_as(model.predict(X), len(values), model.classes_)
    else:
        raise TypeError("model must be a Perceptron, a fitted classifier or a pair (w, b)")
    return as_lines(w, b, values.shape[1]), classes, encode_as(model.predict(X), len(values), classes)


def _inner_edges(polygons: list[Floats], view: Floats) -> list[Floats]:
    edges = (polygon[[index - 1, index]] for polygon in polygons for index in range(len(polygon)))
    return [edge for edge in edges if not any((edge == corner).all(axis=0).any() for corner in view)]
