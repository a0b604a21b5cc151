"""A new kind of column needs only an encoder and its place in `KINDS`."""

import numpy as np
import pytest

from cperceptron.table import encoders
from cperceptron.table.encoders.base import Features
from cperceptron.table.examples import ExampleOptions, prepare
from cperceptron.table.findings import Findings
from cperceptron.table.source import in_memory


def encoder_of_letters(width, sparse):
    class Letters:
        """Counts a cell's letters, so a cell gives none, one or several features."""

        nonzeros = 2

        @classmethod
        def learn(cls, column):
            return cls() if column.header == "word" else None

        def encode(self, column):
            counts = np.zeros((len(column), width), np.float32)
            counts[:, :3] = [list(map(word.count, "abc")) for word in column.text().to_pylist()]
            return Features(counts[counts > 0], counts.nonzero()) if sparse else Features(counts)

    Letters.width = width
    return Letters


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("width", [3, 2**20])
def test_an_encoder_may_give_any_number_of_features(monkeypatch, width, sparse):
    monkeypatch.setattr(encoders, "KINDS", (encoder_of_letters(width, sparse), *encoders.KINDS))
    table = {"x": [1, 3, 1, 3], "word": ["aab", "z", "c", "abc"], "side": list("lrrl"), "y": list("nyny")}
    X = prepare(in_memory(table), ExampleOptions(), Findings()).X
    assert isinstance(X, np.ndarray) == (width == 3)
    X = X if width == 3 else X.toarray()
    expected = [[-1, 2, 1, 0, 1, 0], [1, 0, 0, 0, 0, 1], [-1, 0, 0, 1, 0, 1], [1, 1, 1, 1, 1, 0]]
    assert X[:, [0, 1, 2, 3, -2, -1]].tolist() == expected
    assert np.count_nonzero(X) == np.count_nonzero(expected)


def test_each_feature_has_a_name():
    table = {"grams": [1, 3, 2, 4], "colour": ["red", "", "green", "red"], "y": list("nyny")}
    preparation = prepare(in_memory(table), ExampleOptions(), Findings()).preparation
    assert preparation.feature_names() == ["grams", "colour is missing", "colour = green", "colour = red"]
