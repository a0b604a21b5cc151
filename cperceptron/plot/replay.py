"""How the boundary moved, rebuilt from a fit's trace."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from cperceptron._data.labels import encode_as
from cperceptron._support.wording import counted
from cperceptron.perceptron import Perceptron
from cperceptron.plot.geometry import Floats, segment
from cperceptron.plot.points import Points, as_lines, read_features
from cperceptron.plot.style import BOUNDARY, HALO, add_legend, axes_or_new

MAX_NAMED = 10
MAX_LINES = 60
SHADES = ListedColormap(colormaps["viridis"](np.linspace(0.85, 0.1, 256)))


def updates(model: Perceptron, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw the decision boundary after each update of a fit, from light to dark.

    The rows that caused an update are ringed. Of more than 60 updates, 60 evenly spaced ones are drawn.

    Parameters
    ----------
    model : Perceptron
        A model fitted with ``trace=True``, whose `w`, `b` and `lr` have not changed since.
    X : array-like of shape (n_rows, 1) or (n_rows, 2)
        The rows of that fit.
    y : array-like of shape (n_rows,)
        The labels of that fit.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from cperceptron import Perceptron, plot
    >>> X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    >>> model = Perceptron(2, lr=1, shuffle=False, tie="mistake").fit(X, y, trace=True)
    >>> ax = plot.updates(model, X, y)
    >>> ax.get_legend_handles_labels()[1][-1]
    'final: update 7 (row 2)'
    """
    if not isinstance(model, Perceptron):
        raise TypeError(f"model must be a Perceptron, which alone keeps a trace, not {type(model).__name__}")
    if model.trace is None:
        raise ValueError("model has no trace; call fit(X, y, trace=True) first")
    values, rows = read_features(X), model.trace[:, 1]
    points = Points.of(X, values, encode_as(y, len(values), model.classes), model.classes)
    lines, last = _replay(model, values, points.codes, rows), len(rows)
    steps = np.unique(
        np.linspace(0 if lines[0].any() or not last else 1, last, MAX_LINES).round().astype(int)
    )
    view = points.view(_nearest_points(points.view(), lines[steps]))
    ax = axes_or_new(ax)

    marked = np.bincount(rows, minlength=len(values)) > 0
    notes = [points.draw(ax, view, marked, "caused an update")]
    shades = ScalarMappable(Normalize(0, last), SHADES)
    for step in steps:
        ends = segment(view, lines[step])
        label = f"update {step:,} (row {rows[step - 1]})" if step else "start"
        if not len(ends):
            label += ": out of view" if lines[step, :2].any() else ": w is zero"
        style: dict[str, Any] = {"color": SHADES(shades.norm(step)), "lw": 1, "zorder": 1}
        if step == last:
            label, style = f"final: {label}", BOUNDARY
        elif step == 0:
            style = BOUNDARY | {"dashes": (1, 2)}
        elif last > MAX_NAMED:
            label, style["alpha"] = "", 0.6
        ax.plot(*ends.T, "" if len(ends) else " ", label=label or None, gid=f"update {step}", **style)
        if len(ends) and 0 < step <= last <= MAX_NAMED:
            # Staggered, because several updates can give the same line.
            spot = ends[0] + (ends[1] - ends[0]) * (step + 1) / (last + 3)
            ax.annotate(str(step), spot, ha="center", va="center", path_effects=HALO, zorder=4)
    if last > MAX_NAMED:
        ax.figure.colorbar(shades, ax=ax, label="update", ticks=MaxNLocator(integer=True))
    if last > MAX_LINES:
        notes.append(f"{np.count_nonzero(steps)} of {counted(last, 'update')} drawn")
    add_legend(ax, "\n".join(filter(None, notes)) or None)
    return ax


def _replay(model: Perceptron, values: Floats, codes: NDArray[np.int32], rows: NDArray[Any]) -> Floats:
    """The line before the first update and after each one. The first is found by undoing every update."""
    mismatch = ValueError(
        "the trace does not fit: pass the X and y of the traced fit, with w, b and lr unchanged"
    )
    if len(rows) and rows.max() >= len(values):
        raise mismatch
    final = as_lines(model.w, model.b, values.shape[1])[0]
    signed = np.zeros((len(rows), 3))
    signed[:, : values.shape[1]], signed[:, 2] = values[rows], 1
    signed *= 2 * codes[rows, None] - 1
    moved = np.cumsum(np.vstack([np.zeros(3), model.lr * signed]), axis=0)
    lines = moved + (final - moved[-1])
    rounding = 4 * len(lines) * np.finfo(float).eps * (abs(moved).max(axis=0) + abs(final))
    if ((lines[:-1] * signed).sum(axis=1) > abs(signed) @ rounding).any():  # only a mistake causes an update
        raise mismatch
    return np.where(abs(lines) > rounding, lines, 0.0)


def _nearest_points(view: Floats, lines: Floats) -> Floats:
    """Each line's closest point to the centre of the view, if it is within 1.5 widths of the view."""
    centre, span = view.mean(axis=0), view[1] - view[0]
    lines = lines[lines[:, :2].any(axis=1)]
    normals = lines[:, :2] * span
    lengths = np.hypot(*normals.T)
    distances = (lines[:, :2] @ centre + lines[:, 2]) / lengths
    nearest = centre - (distances / lengths)[:, None] * normals * span
    return np.asarray(nearest[abs(distances) < 1.5])
