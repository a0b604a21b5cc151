"""Data for the tests: small known sets, kinds of values, and ways to store them."""

import numpy as np
from hypothesis import strategies as st
from optional import sp

from cperceptron.datasets import gaussians

A = [[1], [2], [3], [4]], [0, 0, 0, 1]
L = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]  # Li Hang, Statistical Learning Methods, example 2.1
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
TIES = ["positive", "negative", "mistake"]
CLASSIC = {"margin": 0, "shuffle": False, "tol": None}


def separated(seed=42):
    return gaussians([(1.5, 1.5), (5, 5)], 0.5, seed=seed)


def overlapping():
    return gaussians([(3, 3), (4, 4)], 1.5)


VALUES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(-1, 2, shape) * 1.0,
    # Ties on paper, which rounding breaks one way or the other by the order of summation.
    "tenths": lambda rng, shape: rng.integers(-1, 2, shape) * 0.1,
    "cancelling": lambda rng, shape: rng.choice([-1e8, 1e8, -1.0, 1.0, 0.3, 0.0], shape),
    "scales": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape),
    "mostly zero": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.15),
    "subnormal scores": lambda rng, shape: rng.integers(-9, 10, shape) * 1e-162,
    "huge scores": lambda rng, shape: rng.integers(-1, 2, shape) * 1e150,
}


def table(n_rows, n_features, n_classes=2, kind="normal", seed=0):
    """Rows with random labels, among which is every class. No weights separate many such rows."""
    rng = np.random.default_rng(seed)
    return VALUES[kind](rng, (n_rows, n_features)), rng.permutation(np.arange(n_rows) % n_classes)


def blobs(n_rows=120, n_features=5, n_classes=3, spread=1.0):
    """Classes that can be learnt, but overlap."""
    noise, y = table(n_rows, n_features, n_classes)
    return np.random.default_rng(1).normal(size=(n_classes, n_features))[y] + spread * noise, y


def with_index_type(matrix, dtype):
    matrix.indices, matrix.indptr = matrix.indices.astype(dtype), matrix.indptr.astype(dtype)
    return matrix


def unaligned(X):
    copy = np.ndarray(X.shape, X.dtype, bytearray(X.nbytes + 1), offset=1)
    copy[:] = X
    return copy


def read_only(X):
    copy = X.copy()
    copy.flags.writeable = False
    return copy


DENSE = {
    "C": np.array,
    "Fortran": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "backwards": lambda X: X[::-1].copy()[::-1],
    "beside NaN": lambda X: np.hstack([X, np.full_like(X, np.nan)])[:, : X.shape[1]],
    "swapped bytes": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read-only": read_only,
    "lists": np.ndarray.tolist,
}
SPARSE = {
    "CSR": sp.csr_array,
    "CSR, 64-bit": lambda X: with_index_type(sp.csr_array(X), np.int64),
}

seeds = st.integers(0, 2**32 - 1)
rates = st.sampled_from([0.1, 0.5, 0.01, 0.7])


@st.composite
def tables(draw, classes=(2,), stores=DENSE):
    """X as float64, its labels, and a function that stores any of its rows in some other way."""
    n_classes = draw(st.sampled_from(classes))
    n_rows, n_features = draw(st.integers(n_classes, n_classes + 30)), draw(st.integers(1, 70))
    kind = draw(st.sampled_from(list(VALUES)))
    X, y = table(n_rows, n_features, n_classes, kind, draw(seeds))
    dtype = np.float32 if "scores" not in kind and draw(st.booleans()) else np.float64
    store = stores[draw(st.sampled_from(list(stores)))]
    return X.astype(dtype).astype(np.float64), y, lambda rows: store(rows.astype(dtype))


rules = st.fixed_dictionaries(
    {
        "eta0": rates,
        "margin": st.sampled_from([0, 0.25, 3.0, 0.3]),
        "scale": st.sampled_from(["auto", "auto", True, False]),
        "multiclass": st.sampled_from(["joint", "ovr"]),
        "fit_intercept": st.booleans(),
    }
)


def row_weights(n_rows, seed):
    """Weights that sum exactly, some of them zero."""
    return np.append(1.5, np.random.default_rng(seed).choice([0, 0.25, 1, 3], n_rows - 1))
