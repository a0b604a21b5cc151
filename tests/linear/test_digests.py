"""The same bits everywhere: digests of fixed fits, which every platform and build must reproduce.

NumPy and pytest are enough: `pytest --noconftest -o addopts= tests/linear/test_digests.py`. After a
deliberate change to the arithmetic or the stopping rules, run this file as a script to print new digests.
"""

import hashlib
from functools import partial

import numpy as np
import pytest

from cperceptron import ConvergenceError, Perceptron, _core, bin_perceptron
from cperceptron._data import rows
from cperceptron._linear import training
from cperceptron._linear.history import History
from cperceptron._linear.options import Options
from cperceptron._linear.state import TrainingState
from cperceptron._linear.stream import Stream

# Spelled out, so that a change of defaults leaves the digests alone.
RULE = Options(
    eta0=0.3, margin=0.3, scale=True, max_iter=6, tol=None, keep="average", multiclass="joint", random_state=7
)


def integers(shape, label):
    """Values in -32768..32767 from SHAKE-128, which unlike NumPy's distributions is fixed for good."""
    raw = hashlib.shake_128(f"{label} {shape}".encode()).digest(2 * int(np.prod(shape)))
    return np.frombuffer(raw, "<i2").astype(np.int64).reshape(shape)


def table(n_rows, n_features, n_classes, ties=False):
    """Overlapping classes. Up to one division all is integer arithmetic, and nearly every value rounds."""
    y = integers(n_rows, "labels") % n_classes
    X = integers((n_rows, n_features), "noise") + integers((n_classes, n_features), "centres")[y] // 8
    if ties:  # Scores that are equal on paper, so that the order of summation decides.
        return (X % 3 - 1) / 10, y
    return np.where(X % 4 == 0, 0, X) / 9973, y


def digest(*parts):
    data = b"".join(np.asarray(part, "<f8").tobytes() for part in parts)
    return hashlib.sha256(data).hexdigest()[:16]


def binary():
    with pytest.raises(ConvergenceError) as caught:
        bin_perceptron(*table(300, 7, 2), 0.1, 0.01, max_epochs=40)
    return digest(caught.value.w, caught.value.b, caught.value.error_fraction)


def textbook(n_features, tie="positive", ties=False):
    X, y = table(300, n_features, 2, ties)
    model = Perceptron(n_features, lr=0.1, max_epochs=12, seed=42, tie=tie).fit(X, y, trace=True)
    histories = model.accuracy_history, model.updates_history, model.trace
    return digest(model.w, model.b, model.best_w, model.best_b, *histories, model.decision_function(X))


def learnt(fit, X):
    model = fit.model
    history = [[record[name] for name in sorted(record)] for record in fit.history.records()]
    return digest(model.coef, model.intercept, history, model.decision_function(X), model.predict(X))


def classifier(n_features, n_classes, ties=False, weighted=False, store=np.asarray, n_rows=300, **options):
    X, y = table(n_rows, n_features, n_classes, ties)
    weights = integers(len(y), "weights") % 7 / 3 if weighted else None
    X = store(X)
    return learnt(training.fit(X, y, RULE._replace(**options), weights), X)


def row_by_row():
    X, y = table(100, 13, 4)
    stream = Stream(TrainingState.blank(np.arange(4), 13), History())
    stream.learn(rows.read(X[:10]), y[:10], None, RULE._replace(shuffle=False))
    for row in range(10, 100):
        assert stream.learn_one(X[row : row + 1], y[row : row + 1])
    return learnt(stream, X)


FITS = {
    "bin_perceptron": binary,
    "textbook, narrow": partial(textbook, 2),
    "textbook, wide": partial(textbook, 67, "negative"),
    "textbook, ties": partial(textbook, 35, "mistake", ties=True),
    "two classes": partial(classifier, 45, 2),
    "two classes, float32": partial(classifier, 45, 2, store=np.float32),
    "joint, narrow": partial(classifier, 9, 11),
    "joint, wide": partial(classifier, 131, 5),
    "joint, ties": partial(classifier, 70, 3, ties=True, margin=0, scale=False, keep="last"),
    "classic, averaged": partial(classifier, 45, 2, margin=0, scale=False),
    "classic, joint": partial(classifier, 131, 5, weighted=True, margin=0, scale=False),
    "unscaled margin": partial(classifier, 21, 3, scale=False),
    "one against the rest": partial(classifier, 70, 19, multiclass="ovr", keep="best", shuffle=False),
    "weighted": partial(classifier, 21, 9, weighted=True, class_weight="balanced", fit_intercept=False),
    "early stopping": partial(classifier, 21, 3, early_stopping=True, validation_fraction=0.2),
    "default stop": partial(classifier, 21, 3, weighted=True, n_rows=9000, tol="auto", max_iter=100),
    "row by row": row_by_row,
}
DIGESTS = {
    "bin_perceptron": "934ff63c59569f26",
    "textbook, narrow": "8333a2323ae1a674",
    "textbook, wide": "b18aa915d62c2b56",
    "textbook, ties": "605a611db4882c35",
    "two classes": "720831a245d62a5c",
    "two classes, float32": "1188952cb0683644",
    "joint, narrow": "25a2cba3538fd289",
    "joint, wide": "504893c7f27a2b94",
    "joint, ties": "2c239de81d6e24d3",
    "classic, averaged": "212d06727972ca9e",
    "classic, joint": "f1fa9617cdb2e69b",
    "unscaled margin": "e819326797000f39",
    "one against the rest": "d896db0f31c95a33",
    "weighted": "b8c8e241b1e4612f",
    "early stopping": "69b2ea1d7645af45",
    "default stop": "abc3039f64585529",
    "row by row": "a8add34720871a89",
}


@pytest.fixture(params=_core.available(), autouse=True)
def build(request, monkeypatch):
    monkeypatch.setattr(_core, "kernels", _core.load(request.param))


@pytest.mark.parametrize("name", FITS)
def test_a_fit_has_the_stored_bits(name):
    assert FITS[name]() == DIGESTS[name]


@pytest.mark.parametrize("name", ["two classes", "joint, wide", "joint, ties", "weighted"])
def test_sparse_rows_give_the_same_bits(name):
    sparse = pytest.importorskip("scipy.sparse")
    assert FITS[name](store=sparse.csr_array) == DIGESTS[name]


if __name__ == "__main__":
    for name, fit in FITS.items():
        print(f'    "{name}": "{fit()}",')
