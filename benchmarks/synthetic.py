"""Seeded random data, labelled by a random linear rule with a share of the labels then flipped."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

NOISE = 0.05


def dense(rows, width, classes=2, noise=NOISE):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, width))
    return X, _labels(rng, X, classes, noise)


def sparse(rows, classes=2, *, values=60, columns=2**20, zipf=False):
    """CSR with exactly `values` a row, in columns drawn evenly (hashing) or by Zipf's law (a vocabulary)."""
    rng = np.random.default_rng(0)
    draws, room = rng.random((rows, values), np.float32), columns - values
    indices = (room**draws - 1 if zipf else room * draws).astype(np.int32)
    indices.sort()
    # A column drawn twice moves up to the next free one.
    steps = np.arange(values, dtype=np.int32)
    indices = np.maximum.accumulate(indices - steps, axis=1) + steps
    if zipf:  # a vocabulary is in alphabetical order, so its common words lie apart
        indices = np.sort(rng.permutation(columns).astype(np.int32)[indices])
    starts = np.arange(rows + 1, dtype=np.int32) * values
    X = csr_array((rng.random(rows * values), indices.ravel(), starts), (rows, columns))
    return X, _labels(rng, X, classes, NOISE)


def _labels(rng, X, classes, noise):
    scores = X @ rng.standard_normal((X.shape[1], classes))
    y = (scores - scores.mean(axis=0)).argmax(axis=1)
    flipped = rng.choice(len(y), round(noise * len(y)), replace=False)
    y[flipped] = (y[flipped] + rng.integers(1, classes, len(flipped))) % classes
    absent = np.setdiff1d(np.arange(classes), y) if classes > 2 else []
    y[: len(absent)] = absent
    return y


def short_texts(rows, vocabulary=50_000):
    """Sentences of 5 to 20 made-up words with Zipf frequencies, in two classes."""
    rng = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = pa.array(["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(vocabulary)])
    weights, frequencies = rng.standard_normal(vocabulary), 1 / np.arange(1, vocabulary + 1)
    offsets = np.append(0, rng.integers(5, 21, rows).cumsum())
    drawn = rng.choice(vocabulary, offsets[-1], p=frequencies / frequencies.sum())
    sentences = pc.binary_join(pa.ListArray.from_arrays(offsets, words.take(drawn)), " ")
    scores = np.add.reduceat(weights[drawn], offsets[:-1])
    is_positive = (scores > np.median(scores)) ^ (rng.random(rows) < 0.05)
    return [f"{text.capitalize()}." for text in sentences.to_pylist()], np.where(is_positive, "yes", "no")
