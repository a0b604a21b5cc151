import numpy as np
import pytest

from cperceptron import load


@pytest.fixture
def rings():
    """The label depends on the distance from the origin, the other way round in one town."""
    rng = np.random.default_rng(0)
    xy, towns = rng.uniform(-1, 1, (600, 2)).round(3), rng.choice(["Ely", "Hull"], 600)
    inside = (np.square(xy).sum(axis=1) < 0.6) ^ (towns == "Ely")
    return [["x", "y", "town", "side"], *zip(*xy.T, towns, np.where(inside, "in", "out"), strict=True)]


def test_a_kernel_learns_what_a_line_cannot(shell, rings):
    assert shell.train(rings, "--holdout", 0.3)["test_accuracy"] < 0.7
    assert shell.train(rings, "--holdout", 0.3, "--kernel", "rbf")["test_accuracy"] > 0.88
    _, *lines = shell.predict([rings[0][:3], [0, 0, "Hull"], [0, 0, "Ely"]], "--probabilities").out.split()
    for line, label in zip(lines, ["in", "out"], strict=True):
        predicted, *shares = line.split(",")
        assert predicted == label and max(map(float, shares)) > 0.8
    assert "a kernel model has no weight for each feature" in shell.error("explain", "model.npz")


def test_the_command_and_the_function_agree(shell, rings):
    from cperceptron import table

    shell.train(rings, "--kernel", "poly", "--gamma", 0.5, "--degree", 4, "--coef0", 1, "--margin", 3)
    model = table.train("data.csv", kernel="poly", gamma=0.5, degree=4, coef0=1, margin=3)
    rows = [row[:3] for row in rings[1:]]
    np.testing.assert_array_equal(load("model.npz").decision_function(rows), model.decision_function(rows))
    assert model.report["train_accuracy"] > 0.9


def test_the_summary_says_when_max_support_ended_training(shell, rings):
    flags = "--model", "model.npz", "--kernel", "rbf", "--max-support", 50
    assert "reached the --max-support limit" in shell.run("train", shell.write(rings), *flags).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--gamma 2", "--gamma needs --kernel"),
        ("--kernel rbf --penalty l1", "--penalty cannot be used with --kernel"),
        ("--kernel rbf --max-support 0", "--max-support must be at least 1"),
    ],
)
def test_flags_that_do_not_fit_are_named(shell, rings, flags, message):
    assert message in shell.train_error(rings, *flags.split())
