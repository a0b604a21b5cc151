import numpy as np
import pandas as pd
import polars as pl
import pytest
from comparisons import assert_same, weights_of
from strategies import blobs

from cperceptron.sklearn import PerceptronClassifier

X, Y = blobs(spread=0.1)
NAMES = np.array(["B", "a", "é"])[Y]


@pytest.mark.parametrize(
    "classes",
    [
        np.int8([-128, 0, 127]),
        np.uint8([1, 2, 255]),
        np.array([0, 1, 65_535]),
        np.array([0, 1, 65_536]),
        np.array([-(2**31), 1 - 2**31, 2 - 2**31]),
        np.array([2**31 - 2, 2**31 - 1, 2**31]),
        np.array([2**62, 2**62 + 1, 2**62 + 2]),
        np.uint64([0, 2**64 - 2, 2**64 - 1]),
        np.float16([-1, 0, 2048]),
        np.array([-1.0, 3.0, 1e300]),
        np.array(["", "10", "9"]),
        np.array([b"a", b"b", b"c"]),
        np.array(["a", "b", "c"], object),
        np.array([1, 2, 10**30], object),
        np.array([1, 2, 3], ">i4"),
    ],
    ids=repr,
)
def test_classes_are_the_sorted_labels_in_their_own_type(classes):
    model = PerceptronClassifier().fit(X, classes[Y])
    np.testing.assert_array_equal(model.classes_, classes, strict=True)
    np.testing.assert_array_equal(model.predict(X), classes[Y], strict=True)
    assert_same(weights_of(model), weights_of(PerceptronClassifier().fit(X, Y)))


@pytest.mark.parametrize(
    "y",
    [
        NAMES.tolist(),
        tuple(NAMES),
        pd.Series(NAMES, index=np.arange(len(Y))[::-1]),
        pd.Categorical(NAMES, ["é", "unused", "B", "a"]),
        pl.Series(NAMES),
        pl.Series(NAMES, dtype=pl.Categorical),
    ],
    ids=lambda y: type(y).__name__,
)
def test_labels_in_any_container(y):
    model = PerceptronClassifier().fit(X, y)
    assert model.classes_.tolist() == ["B", "a", "é"] and model.predict(X).tolist() == NAMES.tolist()


@pytest.mark.parametrize("classes", [[0, 1, 2], [-4, 1, 9], ["a", "b", "c"]])
def test_a_class_that_first_appears_in_the_last_of_many_rows(classes):
    codes = np.append(np.arange(140_000) % 2 * 2, 1)
    model = PerceptronClassifier(margin=0).fit(np.eye(3)[codes], np.array(classes)[codes])
    assert model.predict(np.eye(3)).tolist() == classes


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="one class"):
        PerceptronClassifier().fit(X, np.zeros(len(X)))
