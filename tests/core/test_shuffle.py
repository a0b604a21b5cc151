"""The core's shuffle is NumPy's, draw for draw."""

import numpy as np
import pytest
from comparisons import next_draws

from cperceptron import Perceptron

GENERATORS = ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64", "RandomState"]
SIZES = [1, 2, 3, 4, 5, 8, 9, 255, 256, 257, 258, 513, 1025, 16_385, 16_386, 70_000]


def generator(name):
    if name == "RandomState":
        return np.random.RandomState(1)
    return np.random.Generator(getattr(np.random, name)(1))


def orders(rng, n_rows, epochs):
    """Too small a rate to mend any row, so every visit is an update and the trace is the order."""
    model = Perceptron(1, lr=1e-30, max_epochs=epochs)
    model.rng, model.b = rng, -1.0
    return model.fit(np.zeros((n_rows, 1)), np.ones(n_rows), trace=True).trace[:, 1].reshape(epochs, n_rows)


def check_orders(name, sizes):
    ours, theirs = generator(name), generator(name)
    for n_rows in sizes:
        expected = np.arange(n_rows)
        for order in orders(ours, n_rows, 3):
            theirs.shuffle(expected)
            assert np.array_equal(order, expected), n_rows
        assert next_draws(ours) == next_draws(theirs), n_rows


def test_known_orders(build):
    expected = [[5, 6, 0, 7, 3, 2, 4, 9, 1, 8], [3, 1, 0, 4, 2, 8, 9, 7, 5, 6]]
    assert orders(np.random.default_rng(42), 10, 2).tolist() == expected


@pytest.mark.parametrize("name", GENERATORS)
def test_orders_and_final_state(build, name):
    check_orders(name, SIZES)


@pytest.mark.parametrize("name", GENERATORS)
def test_orders_drawn_by_a_second_thread(eager_threads, name):
    check_orders(name, [1, 2, 3, 37, 38, 39, 75, 76, 1025])


def test_the_order_drawn_ahead_leaves_no_mark_if_it_is_not_used(eager_threads):
    model, rng = Perceptron(1).fit(np.ones((500, 1)), np.ones(500)), np.random.default_rng(42)
    rng.shuffle(np.arange(500))
    assert model.epochs_ran == 1 and next_draws(model.rng) == next_draws(rng)
