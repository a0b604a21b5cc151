"""The perceptron, exact and fast, with its training loop in Cython."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cperceptron import datasets
from cperceptron._core import isa
from cperceptron.binary import ConvergenceError, bin_perceptron
from cperceptron.diagnose import Separability, separability
from cperceptron.loading import load
from cperceptron.perceptron import Perceptron, fit_many

if TYPE_CHECKING:
    from cperceptron.tagging import Tagger

__version__ = "0.1.0"

__all__ = [
    "ConvergenceError",
    "Perceptron",
    "Separability",
    "Tagger",
    "__version__",
    "bin_perceptron",
    "datasets",
    "fit_many",
    "isa",
    "load",
    "separability",
]


def __getattr__(name: str) -> Any:
    if name == "Tagger":  # on first use, which keeps the import quick
        return import_module(f"{__name__}.tagging").Tagger
    # These need extras, so they load on first use.
    if name in ("plot", "sklearn", "dask", "table"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
