import numpy as np
import pytest
from comparisons import assert_same, state
from strategies import L, overlapping, table

from cperceptron import Perceptron, fit_many


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1])
@pytest.mark.parametrize("options", [{}, {"lr": 0.3, "max_epochs": 7, "tie": "mistake"}, {"shuffle": False}])
def test_each_model_is_what_its_own_fit_would_give(eager_threads, n_jobs, options):
    X, y = table(60, 9, kind="tenths")
    y, seeds = np.array(["no", "yes"])[y], [5, 0, 5, 2**70, 1, 2]
    models = fit_many(X, y, seeds, n_jobs=n_jobs, trace=True, **options)
    for model, seed in zip(models, seeds, strict=True):
        assert_same(state(model), state(Perceptron(9, seed=seed, **options).fit(X, y, trace=True)))


def test_five_runs_of_heavy_overlap(build):
    models = fit_many(*overlapping(), [42, 0, 1, 2, 3])
    assert [model.accuracy_history[-1] for model in models] == [0.701, 0.707, 0.7, 0.5, 0.7285]
    assert models[0].trace is None


@pytest.mark.parametrize("count", [0, 1, 3])
@pytest.mark.parametrize("make", [range, np.arange, lambda count: iter(range(count))])
def test_seeds_may_be_any_iterable(make, count):
    assert len(fit_many(*L, make(count))) == count


def test_models_share_nothing():
    first, second = fit_many(*L, [0, 0])
    before = state(second)
    first.w[:], first.classes[:] = 9, [3, 4]
    first.fit(L[0], [3, 4, 4])
    assert_same(state(second), before)


def test_an_error_in_a_thread_reaches_the_caller(eager_threads):
    X, y = table(20, 3)
    with pytest.raises(ValueError, match="overflow"):
        fit_many(X * 1e200, y, range(8))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"seeds": 5}, "seeds"),
        ({"seeds": [0, -1]}, "seed"),
        ({"seeds": [0], "lr": 0}, "lr"),
        ({"seeds": [0], "n_jobs": 0}, "n_jobs"),
        ({"seeds": [0], "n_features": 3}, "features"),
        ({"seeds": [0], "rate": 1}, "rate"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises((TypeError, ValueError), match=named):
        fit_many(*L, **arguments)
