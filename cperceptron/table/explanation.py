"""Which features count most for a class."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cperceptron.table.model import TableModel
from cperceptron.table.preparation import ColumnPreparation


def strongest(model: TableModel, labels: Sequence[str], top: int) -> dict[str, dict[str, float]]:
    """By class, the `top` largest weights of each kind of column, whose features have sizes of their own.

    What counts against one of two classes counts for the other, and is listed there.
    """
    names, groups, explained = model.feature_names, _by_kind(model), {}
    for label in labels:
        weights = model._class_weights(label)
        size = weights if len(model.spellings) == 2 else np.abs(weights)
        largest = np.concatenate([group[np.argsort(-size[group], kind="stable")[:top]] for group in groups])
        chosen = sorted(largest[size[largest] > 0], key=lambda at: -weights[at])
        explained[label] = {names[at]: float(weights[at]) for at in chosen}
    return explained


def _by_kind(model: TableModel) -> list[NDArray[np.intp]]:
    if not isinstance(model._preparation, ColumnPreparation):
        return [np.arange(model._preparation.n_features)]
    encoders = model._preparation.features.values()
    keys = [encoder.summary_key for encoder in encoders]
    kinds = np.repeat([*map(keys.index, keys)], [encoder.width for encoder in encoders])
    return [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
