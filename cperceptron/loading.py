"""Opening a saved model of any kind."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cperceptron._support.files import Path

# Imported on demand, since a kind may need an extra.
_KINDS = {
    "perceptron": ("cperceptron.perceptron", "Perceptron", "_from_state"),
    "classifier": ("cperceptron.sklearn", "PerceptronClassifier", "_from_state"),
    "table": ("cperceptron.table", "TableModel", "_from_state"),
}


def load(path: Path) -> Any:
    """Open a model written by `save` or by `cperceptron train`. Nothing is unpickled.

    Raises `ValueError` for a file that is damaged, foreign or from a newer release.
    """
    from cperceptron._support import modelfile

    kind, state = modelfile.read(path)
    if kind not in _KINDS:
        raise ValueError(f"{path} holds a model of an unknown kind, {kind!r}; upgrade cperceptron")
    module, name, method = _KINDS[kind]
    restore = getattr(getattr(import_module(module), name), method)
    with modelfile.reporting_damage(path):
        return restore(state)
