"""The errors of `separability`, which it raises with or without SciPy."""

import sys

import numpy as np
import pytest
from strategies import GATE

from cperceptron import separability


@pytest.mark.parametrize(
    "X, y, options, message",
    [
        ([[0.0], [np.nan]], [0, 1], {}, "X"),
        (GATE, [0, 1, 2, 0], {}, "y"),
        (GATE, [0, 1], {}, "y"),
        (GATE, [0, 0, 0, 1], {"time_limit": 0}, "time_limit"),
    ],
)
def test_bad_input(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        separability(X, y, **options)


def test_missing_scipy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(ImportError, match="diagnose"):
        separability(GATE, [0, 0, 0, 1])
