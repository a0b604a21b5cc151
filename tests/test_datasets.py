import numpy as np
import pytest
from comparisons import assert_same

from cperceptron.datasets import gaussians


@pytest.mark.parametrize("means", [[(3, 3), (4, 4)], [[0], [1]], np.eye(2, 5)])
@pytest.mark.parametrize("options", [{}, {"n_per_class": 3, "seed": 7}])
def test_draws_as_numpy_does(means, options):
    count, rng = options.get("n_per_class", 1000), np.random.default_rng(options.get("seed", 42))
    X, y = gaussians(means, 1.5, **options)
    assert_same(
        X, np.vstack([rng.multivariate_normal(mean, 1.5 * np.eye(len(mean)), count) for mean in means])
    )
    assert y.tolist() == [-1] * count + [1] * count


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("means", [0, 1]),
        ("means", [[0], [1], [2]]),
        ("means", [[0], [np.nan]]),
        ("variance", -1),
        ("n_per_class", 0),
        ("seed", -1),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        gaussians(**{"means": [[0], [1]], "variance": 1, name: value})
