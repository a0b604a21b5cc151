"""The data of a picture: checked, sampled if it is large, and drawn by class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from cperceptron._data.rows import dense_array
from cperceptron.plot.geometry import Floats
from cperceptron.plot.style import COLOURS, PLAIN_TEXT, colour, marker

MAX_POINTS = 5000
MIN_POINTS_PER_GROUP = 20  # so that a sample hides neither a rare class nor rare errors


def read_features(X: Any) -> Floats:
    shape = np.shape(X)
    if len(shape) == 2 and shape[1] > 2:
        raise ValueError(f"X has {shape[1]} features, but a picture shows two; fit a model on two columns")
    return dense_array(X.toarray() if hasattr(X, "toarray") else X)


def as_lines(w: Any, b: Any, n_features: int) -> Floats:
    """One (w1, w2, b) for each row of w. With one feature, w2 is zero."""
    weights, biases = dense_array(np.atleast_2d(w), "w"), dense_array(np.reshape(b, (-1, 1)), "b")
    if weights.shape[1] != n_features:
        raise ValueError(f"the model has {weights.shape[1]} features, but X has {n_features}")
    if len(biases) != len(weights):
        raise ValueError(f"b has {len(biases)} values, but w needs {len(weights)}")
    return np.hstack([weights, np.zeros((len(weights), 2 - n_features)), biases])


@dataclass
class Points:
    xy: Floats
    codes: NDArray[np.int32]
    classes: NDArray[Any]
    features: list[str]

    @classmethod
    def of(cls, X: Any, values: Floats, codes: NDArray[np.int32], classes: NDArray[Any]) -> "Points":
        names = [name for name in getattr(X, "columns", []) if isinstance(name, str)]
        features = names if len(names) == values.shape[1] else ["feature 1", "feature 2"][: values.shape[1]]
        # With one feature, the vertical axis shows the class.
        return cls(
            values if len(features) == 2 else np.column_stack([values, codes]), codes, classes, features
        )

    def view(self, also: Floats | None = None) -> Floats:
        xy = self.xy if also is None else np.vstack([self.xy, also])
        low, high = xy.min(axis=0), xy.max(axis=0)
        pad = np.where(high > low, 0.08 * (high - low), np.maximum(0.5, 0.05 * abs(high)))
        view = np.array([low - pad, high + pad])
        if len(self.features) == 1:
            view[:, 1] = -1, len(self.classes)
        return view

    def draw(self, ax: Axes, view: Floats, marked: NDArray[np.bool_], marked_label: str) -> str | None:
        """Draw the points and ring the marked ones. Returns a note if only a sample was drawn."""
        shown = self._sample(marked)
        size = float(np.clip(600 / np.sqrt(shown.sum()), 9, 60))
        style: dict[str, Any] = {"s": size, "linewidths": 0, "alpha": 0.7 if size < 30 else 1, "zorder": 2}
        for code in np.unique(self.codes):
            xy, name = self.xy[shown & (self.codes == code)], str(self.classes[code])
            label = f"class {name}" if len(self.classes) <= len(COLOURS) else None
            ax.scatter(*xy.T, color=colour(code), marker=marker(code), label=label, gid="class", **style)
            if label is None and len(self.features) == 2:  # colours repeat, so name the class where it lies
                box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour(code), "alpha": 0.85}
                x, y = np.median(xy, axis=0)
                ax.text(x, y, name, ha="center", va="center", size="small", bbox=box, zorder=5, **PLAIN_TEXT)
        rings = self.xy[shown & marked]
        width, alpha = (1.1, 0.9) if len(rings) < 100 else (0.5, max(0.35, (100 / len(rings)) ** 0.3))
        style |= {"s": 2.6 * size, "linewidths": width, "alpha": alpha}
        ax.scatter(*rings.T, facecolors="none", edgecolors="black", label=marked_label, gid="marked", **style)
        ax.set(xlim=view[:, 0], ylim=view[:, 1])
        ax.set_xlabel(self.features[0], **PLAIN_TEXT)
        ax.set_ylabel([*self.features, "class"][1], **PLAIN_TEXT)
        if len(self.features) == 1:
            ax.set_yticks(range(len(self.classes)), map(str, self.classes), **PLAIN_TEXT)
        return None if shown.all() else f"{shown.sum():,} of {len(shown):,} points drawn"

    def _sample(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        order = np.random.default_rng(0).permutation(len(marked))
        shown, codes = np.zeros(len(marked), bool), self.codes[order]
        shown[order[:MAX_POINTS]] = True
        shown[order[marked[order]][:MIN_POINTS_PER_GROUP]] = True
        for code in range(len(self.classes)):
            shown[order[codes == code][:MIN_POINTS_PER_GROUP]] = True
        return shown
