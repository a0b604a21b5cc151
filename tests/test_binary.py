import pickle
from itertools import islice

import numpy as np
import pytest
import reference
from comparisons import assert_same
from hypothesis import given
from hypothesis import strategies as st
from strategies import GATE, rates, table, tables

from cperceptron import ConvergenceError, Perceptron, bin_perceptron, binary

EXAMPLE = (
    [
        [2.6718429151610934, -3.2600020835638275, 14.303510545077257, 3.5160637495557627],
        [5.529463092190546, 6.055352031401841, -7.3185285295244755, -1.3230126010697514],
        [0.10106923202788325, -0.1233178436971208, 0.54106654919364, 0.13300402539093675],
        [-11.843917522078396, -12.970353329306901, 15.676033430639375, 2.833846951591257],
        [1.990094885801176, -2.4281792306679777, 10.6538236298391, 2.618904145313476],
    ],
    [0, 1, 0, 1, 0],
)
XOR = [0, 1, 1, 0]


def test_documented_example(build):
    w, b = bin_perceptron(*EXAMPLE, 0.1, 0.1)
    assert w == pytest.approx([-2.273889, -0.68668844, -2.19144238, -0.66739113], abs=1e-8)
    assert b == np.nextafter(1.4, 2)
    assert (w.dtype, type(b)) == (np.float64, float)


def test_documented_example_takes_27_passes():
    assert bin_perceptron(*EXAMPLE, 0.1, 0.1, max_epochs=27)[1] == pytest.approx(1.4)
    with pytest.raises(ConvergenceError, match=r"26 passes \(max_epochs\)"):
        bin_perceptron(*EXAMPLE, 0.1, 0.1, max_epochs=26)


@pytest.mark.parametrize("tie", ["positive", "mistake"])
def test_documented_example_depends_on_the_tie_rule(tie):
    assert Perceptron(4, lr=0.1, shuffle=False, tie=tie).fit(*EXAMPLE).b == pytest.approx(1.7)


@pytest.mark.parametrize(
    ("y", "k", "expected"),
    [
        ([0, 0, 0, 1], 0.1, [1, 0.5, -1]),
        ([0, 1, 1, 1], 0.1, [0.5, 0.5, 0]),
        ([1, 1, 1, 0], 0.1, [-1, -0.5, 1.5]),
        ([1, 1, 1, 1], 0.1, [0, 0, 0.5]),
        ([0, 0, 0, 0], 0.1, [0, 0, 0]),
        ([False, True, True, True], 0.1, [0.5, 0.5, 0]),
        ([0.0, 1.0, 1.0, 1.0], 0.1, [0.5, 0.5, 0]),
        (XOR, 0.6, [-0.5, 0, 0]),
    ],
)
def test_gates(build, y, k, expected):
    assert np.append(*bin_perceptron(GATE, y, 0.5, k)).tolist() == expected


@pytest.mark.parametrize("k", [0.5, 0.1])
def test_xor_ends_at_once_with_its_best_pass(build, k):
    with pytest.raises(ConvergenceError, match="repeat") as caught:
        bin_perceptron(GATE, XOR, 0.5, k, max_epochs=8)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.w.tolist(), error.b, error.error_fraction) == ([-0.5, 0], 0, 0.5)
        assert str(error) == str(caught.value)


@pytest.mark.parametrize("seed", range(8))
def test_a_long_cycle_is_found_soon_after_it_closes(build, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-6, 7, (14, 2)) * 1.0, np.arange(14) % 2
    seen = set()
    for vector, *_ in reference.textbook_epochs(X.tolist(), y.tolist(), [0.0] * 3, 0.5, "negative"):
        if tuple(vector) in seen:
            break
        seen.add(tuple(vector))
    with pytest.raises(ConvergenceError, match="repeat"):
        bin_perceptron(X, y, 0.5, 0.01, max_epochs=3 * len(seen) + 1)
    with pytest.raises(ConvergenceError, match="max_epochs"):
        bin_perceptron(X, y, 0.5, 0.01, max_epochs=len(seen) - 1)


@pytest.mark.parametrize(("wrong", "n_rows"), [(7, 100), (14, 50), (7, 25), (29, 100), (1, 3), (1, 49)])
def test_the_share_of_errors_must_be_under_k_as_a_quotient(wrong, n_rows):
    # Equal rows, so the weights end each pass on the side of the last ones. 0.07 * 100 is over 7.
    X, y = np.zeros((n_rows, 1)), np.arange(n_rows) < wrong
    with pytest.raises(ConvergenceError) as caught:
        bin_perceptron(X, y, 0.5, wrong / n_rows)
    assert caught.value.error_fraction == wrong / n_rows
    assert bin_perceptron(X, y, 0.5, np.nextafter(wrong / n_rows, 1))[1] == 0


def test_a_hopeless_call_on_large_data_gets_a_thousand_passes(monkeypatch):
    monkeypatch.setattr(binary, "_DEFAULT_WORK", 1)
    with pytest.raises(ConvergenceError, match="limit of 1,000 passes"):
        bin_perceptron(*table(50, 3), 0.1, 0.01)


def test_the_default_limit_leaves_room_for_sonar():
    assert binary._default_passes(208, 60) >= 275_900


@pytest.mark.parametrize("label", [-1, 2, 0.5, "1"])
def test_other_labels_are_named_with_their_row(label):
    y = ["1"] * 4 if label == "1" else [0, 1, label, 1]
    with pytest.raises(ValueError, match=f"y has {label!r} at row {0 if label == '1' else 2}"):
        bin_perceptron(GATE, y, 0.5, 0.1)


@given(tables(), rates, st.sampled_from([0.01, 0.2, 0.4]), st.integers(1, 8))
def test_equals_the_reference(build, data, r, k, max_epochs):
    X, y, store = data
    run = reference.textbook_epochs(X.tolist(), y.tolist(), [0.0] * (X.shape[1] + 1), r, "negative")
    passes = [(vector, errors / len(X)) for vector, _, errors in islice(run, max_epochs)]
    reached = [vector for vector, share in passes if share < k]
    if reached:
        assert_same(np.append(*bin_perceptron(store(X), y, r, k, max_epochs=max_epochs)), reached[0])
        return
    with pytest.raises(ConvergenceError) as caught:
        bin_perceptron(store(X), y, r, k, max_epochs=max_epochs)
    vector, share = min(passes, key=lambda found: found[1])
    assert_same([*caught.value.w, caught.value.b, caught.value.error_fraction], [*vector, share])
