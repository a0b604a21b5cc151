"""What a call allocates, as tracemalloc sees it. NumPy reports its arrays there."""

import contextlib

import numpy as np
import pytest
from comparisons import assert_same, state
from optional import PerceptronClassifier, sp
from strategies import with_index_type

from cperceptron import ConvergenceError, Perceptron, bin_perceptron, fit_many

SHAPE = 20_000, 400
Y = np.random.default_rng(0).integers(3, size=SHAPE[0])
# Threads each hold a block, so their number is fixed.
OPTIONS = {"max_iter": 2, "n_jobs": 1}


@pytest.fixture(scope="module")
def values():
    return np.random.default_rng(1).integers(0, 100, SHAPE, np.int8)


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def use_everything(X):
    textbook, model = Perceptron(SHAPE[1], max_epochs=2).fit(X, Y > 0), PerceptronClassifier(**OPTIONS)
    model.fit(X, Y).partial_fit(X, Y)
    return {
        "textbook": state(textbook),
        "classifier": state(model),
        "labels": textbook.predict(X),
        "scores": model.decision_function(X),
    }


def test_the_measure_sees_a_copy(values, peak_bytes):
    assert peak_bytes(values.copy) >= values.nbytes


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_c_ordered_floats_are_never_copied(values, peak_bytes, dtype):
    X = values.astype(dtype)

    def calls():
        use_everything(X)
        fit_many(X, Y > 0, [0, 1], max_epochs=1)
        PerceptronClassifier(early_stopping=True, class_weight="balanced", **OPTIONS).fit(X, Y, Y > 0)
        with pytest.raises(ConvergenceError):
            bin_perceptron(X, Y > 0, 0.5, 0.1, max_epochs=1)

    assert peak_bytes(calls) < X.size / 4


@pytest.fixture(scope="module")
def in_memory(values):
    return use_everything(values.astype(np.float64))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "i4", "u1", ">f8"])
def test_a_memory_map_is_read_in_pieces(values, in_memory, peak_bytes, tmp_path, dtype, order):
    np.save(tmp_path / "X.npy", values.astype(dtype, order=order))
    X, found = np.load(tmp_path / "X.npy", mmap_mode="r"), {}
    peak = peak_bytes(lambda: found.update(use_everything(X)))
    with contextlib.suppress(PermissionError):  # Windows keeps a mapped file.
        (tmp_path / "X.npy").unlink()
    assert peak < min(X.nbytes / 2, X.size)
    assert_same(found, in_memory)


def test_a_view_of_a_memory_map_is_read_in_pieces(values, peak_bytes, tmp_path):
    mapped = np.memmap(tmp_path / "X", np.uint8, "w+", shape=(SHAPE[0], 2 * SHAPE[1]))
    X = np.asarray(mapped)[::-1, ::2]
    X[:] = values
    model = PerceptronClassifier(early_stopping=True, keep="best", **OPTIONS)
    assert peak_bytes(lambda: model.fit(X, Y, Y + 1.0)) < X.size
    assert_same(state(model), state(model.fit(values, Y, Y + 1.0)))


@pytest.mark.parametrize("store", [np.asfortranarray, np.asarray])
def test_prediction_converts_in_pieces(values, peak_bytes, store):
    X, model = store(values), PerceptronClassifier(**OPTIONS).fit(values[:9], Y[:9])
    assert peak_bytes(lambda: model.predict(X)) < X.size / 2


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_sorted_csr_is_used_in_place(values, peak_bytes, dtype, index_type):
    X = with_index_type(sp.csr_array(values[:2000].astype(dtype)), index_type)
    assert peak_bytes(lambda: PerceptronClassifier(**OPTIONS).fit(X, Y[:2000]).predict(X)) < X.nnz


@pytest.mark.parametrize("keep", ["auto", "last"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_sparse_row_allocates_nothing_by_the_number_of_columns(peak_bytes, n_classes, keep):
    rows = [sp.csr_array(([1.0, -2.0], [i, 2**20 - 1 - i], [0, 2]), shape=(1, 2**20)) for i in range(9)]
    model = PerceptronClassifier(keep=keep).partial_fit(rows[0], [0], np.arange(n_classes))
    model.predict(rows[0])

    def stream():
        for i, row in enumerate(rows):
            model.partial_fit(row, [i % n_classes], sample_weight=[2] if i % 2 else None)
            model.predict(row)
            model.decision_function(row)

    assert peak_bytes(stream) < 2**20 / 16
    assert np.count_nonzero(model.coef_) >= 12
