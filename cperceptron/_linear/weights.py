"""The core's weights, to and from NumPy arrays and model files."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cperceptron import _core
from cperceptron._data import arrays
from cperceptron._support import checks, records

if TYPE_CHECKING:
    from collections.abc import Sized

    from numpy.typing import NDArray

    from cperceptron._core.kernels import RunningWeights, Scaler, Weights

MAX_WEIGHTS = 2**30  # 8 GiB


def n_vectors(classes: Sized) -> int:
    return 1 if len(classes) == 2 else len(classes)


def check_size(n_features: int, n_vectors: int) -> None:
    places = 1 if n_vectors == 1 else n_vectors + -n_vectors % 8  # The core pads to cache lines.
    if n_features * places > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features times {n_vectors:,} weight vectors is over the limit of "
            f"{MAX_WEIGHTS:,} weights, with many classes counted in eights"
        )


def zeros(n_features: int, n_vectors: int, by_class: bool = False) -> Weights:
    check_size(n_features, n_vectors)
    return _core.kernels.Weights(n_features, n_vectors, by_class)


def from_arrays(w: object, b: object, shape: tuple[int, int], names: tuple[str, str] = ("w", "b")) -> Weights:
    """A checked copy of a row of weights and a bias for each vector."""
    weights, biases = _shaped(w, names[0], shape), _shaped(b, names[1], shape[:1])
    # Adding zero turns -0.0 into 0.0. Its sign would last on sparse rows, but not on the same dense ones.
    return zeros(shape[1], shape[0]).assign(weights + 0.0, biases + 0.0)


def from_vector(w: object, b: object, n_features: int) -> Weights:
    """A checked copy of one vector of weights and its bias."""
    vector = _shaped(w, "w", (n_features,))
    return zeros(n_features, 1).assign(vector, checks.number("b", b[()] if isinstance(b, np.ndarray) else b))


def to_vector(weights: Weights) -> tuple[NDArray[np.float64], float]:
    return weights.w[0].copy(), float(weights.b[0])


def _shaped(values: object, name: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    array = arrays.real_array(values, name)
    if array.shape != shape and not (
        shape[:1] == (1,) and array.shape == shape[1:]
    ):  # One vector may come bare.
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return arrays.finite_floats(array.reshape(shape), name, order="K")


def _save(weights: Weights) -> records.State:
    return {"w": weights.w, "b": weights.b}


def _load(state: records.State) -> Weights:
    w = checks.array("w", state["w"], "f", (None, None))
    return from_arrays(w, checks.array("b", state["b"], "f", (None,)), (w.shape[0], w.shape[1]))


def _save_running(weights: RunningWeights) -> records.State:
    sums, scaler = weights.sums, weights.scaler
    return {
        "last": _save(weights.last),
        "sums": sums and _save(sums),
        "scaler": scaler
        and {name: getattr(scaler, name) for name in ("scales", "intercept", "sampling", "columns")},
        "scalars": weights.scalars,
    }


def _load_running(state: records.State) -> RunningWeights:
    last, sums = _load(state["last"]), None if state["sums"] is None else _load(state["sums"])
    scaler = None if state["scaler"] is None else _load_scaler(state["scaler"], last.shape[1])
    scalars = {name: _counters(group) for name, group in state["scalars"].items()}
    checks.integer("visits", scalars["clock"]["visits"], at_least=0, at_most=2**62)
    # A share, which rounding may have taken just over 1.
    checks.number("early_error", scalars["calibration"]["early_error"], below=2)
    weights = _core.kernels.RunningWeights(last, sums, scaler, scalars)
    # `is_finite` trusts the clock to fit the sums, as it does in training.
    with np.errstate(over="ignore", invalid="ignore"):
        if not (weights.is_finite() and weights.snapshot(True).measure() < np.inf):
            raise ValueError("their average overflows")
    return weights


def _load_scaler(state: records.State, n_features: int) -> Scaler:
    scales, intercept = (checks.flag(name, state[name]) for name in ("scales", "intercept"))
    columns = arrays.convert(checks.array("columns", state["columns"], "f", (None, None)), np.float64)
    return _core.kernels.Scaler(n_features, scales, intercept, _counters(state["sampling"]), columns)


def _counters(state: records.State) -> records.State:
    for name, value in state.items():
        checks.number(name, value, at_least=0)
    return state


SAVED = records.saved(_load, _save)
SAVED_RUNNING = records.saved(_load_running, _save_running)
