"""Opening a saved model of any kind."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cperceptron._support.files import Path

# Imported on demand, since a kind may need an extra.
_KINDS = {
    "perceptron": ("cperceptron.perceptron", "Perceptron"),
    "classifier": ("cperceptron.sklearn", "PerceptronClassifier"),
    "kernel": ("cperceptron.sklearn", "KernelPerceptronClassifier"),
    "table": ("cperceptron.table", "TableModel"),
    "tagger": ("cperceptron.tagging", "Tagger"),
}


def load(path: Path) -> Any:
    """Open a model written by `save` or by `cperceptron train`. Nothing is unpickled.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    Perceptron, PerceptronClassifier, KernelPerceptronClassifier, TableModel or Tagger

    Raises
    ------
    ValueError
        If the file is damaged, foreign or from a newer release.

    Examples
    --------
    >>> import cperceptron
    >>> cperceptron.Perceptron(1).fit([[0], [1]], [-1, 1]).save("model.npz")
    >>> cperceptron.load("model.npz").converged
    True
    """
    from cperceptron._support import modelfile

    version, kind, state = modelfile.read(path)
    if kind not in _KINDS:
        raise ValueError(f"{path} holds a model of an unknown kind, {kind!r}; upgrade cperceptron")
    module, name = _KINDS[kind]
    model_type = getattr(import_module(module), name)
    with modelfile.reporting_damage(path):
        return model_type._from_state(state, version)
