"""The test suite's own tools and layout."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import reference
from comparisons import assert_same
from strategies import table


@pytest.mark.parametrize("other", [[-0.0, 1], [0, np.nextafter(1, 2)], [0, np.nan], [[0, 1]], [0]])
def test_the_comparison_misses_nothing(other):
    with pytest.raises(AssertionError):
        assert_same({"w": other}, {"w": [0.0, 1.0]})


def test_the_reference_average_is_the_mean_of_the_weights_after_each_visit():
    X, y = table(30, 3)
    rows, labels, vector, visited = X.tolist(), y.tolist(), [0.0] * 4, []
    for x, label in zip(rows, labels, strict=True):
        vector, *_ = next(reference.textbook_epochs([x], [label], vector, 0.1, "mistake"))
        visited.append(vector)
    plain = reference.Classifier([[0.0] * 4], 0.1, 0, False, True, True)
    last, mean, *_ = next(plain.epochs(rows, labels, [1.0] * 30))
    assert last == [vector] and mean[0] == pytest.approx(np.mean(visited, axis=0))


@pytest.mark.parametrize("name", ["dask", "sklearn"])
def test_a_folder_of_tests_is_never_imported_in_place_of_the_library(name):
    spec = find_spec(name)
    assert spec is None or Path(__file__).parent / name not in map(Path, spec.submodule_search_locations)
