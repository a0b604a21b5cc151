"""The peers that are not libraries: the plain loop under Numba, the NumPy class, and the bare read of X."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numba
import numpy as np


class NumpyPerceptron:
    """The class that people write for the exercise: a dot product a row, and each epoch's accuracy."""

    def __init__(self, n_features, lr=0.01, max_epochs=100, seed=42):
        self.w, self.b = np.zeros(n_features), 0.0
        self.lr, self.max_epochs, self.rng = lr, max_epochs, np.random.default_rng(seed)
        self.accuracy_history = []

    def fit(self, X, y):
        order = np.arange(len(X))
        for _ in range(self.max_epochs):
            self.rng.shuffle(order)
            updates = 0
            for i in order:
                predicted = 1 if np.dot(self.w, X[i]) + self.b >= 0 else -1
                if predicted != y[i]:
                    self.w += self.lr * y[i] * X[i]
                    self.b += self.lr * y[i]
                    updates += 1
            self.accuracy_history.append(np.mean(np.where(X @ self.w + self.b >= 0, 1, -1) == y))
            if not updates:
                break
        return self


# The sign that each tie rule gives to a score of zero; 0 matches no label.
TIES = {"positive": 1, "negative": -1, "mistake": 0}


def numba_fit(X, signs, epochs, tie, rate, seed, *, accuracy):
    """The plain loop. `seed=None` is unshuffled; `accuracy` also counts the errors after each epoch."""
    w, b, order = np.zeros(X.shape[1]), 0.0, np.arange(len(signs))
    rng, errors, ran, updates = np.random.default_rng(seed), [], 0, 1
    while updates and ran < epochs:
        if seed is not None:
            rng.shuffle(order)
        b, updates = _epoch(X, signs, order, w, b, rate, TIES[tie])
        ran += 1
        if accuracy:
            errors.append(_errors(X, signs, w, b, TIES[tie]))
    return w, b, ran


@numba.njit(cache=True)
def numba_until(X, signs, rate, share):
    """`bin_perceptron` as a plain loop, less its watch for cycles. Returns w, b and the passes made."""
    w, b, order, passes = np.zeros(X.shape[1]), 0.0, np.arange(len(X)), 0
    while True:
        b, _ = _epoch(X, signs, order, w, b, rate, -1)
        passes += 1
        if _errors(X, signs, w, b, -1) / len(X) < share:
            return w, b, passes


@numba.njit(inline="always")
def _is_wrong(X, signs, i, w, b, tie):
    score = 0.0
    for j in range(X.shape[1]):
        score += w[j] * X[i, j]
    score += b
    return score * signs[i] < 0 or (score == 0 and tie != signs[i])


@numba.njit(cache=True)
def _epoch(X, signs, order, w, b, rate, tie):
    updates = 0
    for i in order:
        if _is_wrong(X, signs, i, w, b, tie):
            step = rate * signs[i]
            for j in range(X.shape[1]):
                w[j] += step * X[i, j]
            b += step
            updates += 1
    return b, updates


@numba.njit(cache=True)
def _errors(X, signs, w, b, tie):
    errors = 0
    for i in range(len(signs)):
        errors += _is_wrong(X, signs, i, w, b, tie)
    return errors


def read(X, times, threads):
    """The limit: load every byte of X `times` times, each thread taking an equal part."""
    arrays = [X] if isinstance(X, np.ndarray) else [X.data, X.indices, X.indptr]
    words = [np.frombuffer(array, np.uint64, array.nbytes // 8) for array in arrays]

    def read_part(k):
        return _sum(tuple(a[len(a) * k // threads : len(a) * (k + 1) // threads] for a in words), times)

    others = [_pool().submit(read_part, k) for k in range(1, threads)]
    return [read_part(0), *(other.result() for other in others)]


@cache
def _pool():
    return ThreadPoolExecutor()


@numba.njit(cache=True, nogil=True)
def _sum(arrays, times):
    """Integer sums vectorise, and four streams keep more loads in flight than one."""
    total = np.uint64(0)
    for time in range(times):
        salt = np.uint64(time)  # or the compiler could make one pass serve for all
        for words in arrays:
            n = len(words) // 4
            a, b, c, d = words[:n], words[n:], words[2 * n :], words[3 * n :]
            for i in range(n):
                total += (a[i] + b[i] + c[i] + d[i]) ^ salt
    return total
