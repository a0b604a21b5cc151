import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, check_classifier, check_predictions, state
from strategies import table, with_index_type

from cperceptron.sklearn import PerceptronClassifier

X, Y = table(24, 8, 3, "ties")
each_index_type = pytest.mark.parametrize("index_type", [np.int32, np.int64])


@pytest.mark.parametrize("flavour", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_every_format(layout, flavour):
    check_classifier(X, Y, getattr(sp, f"{layout}_{flavour}")(X))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int64, np.float32, np.longdouble])
def test_every_dtype(dtype):
    check_classifier(np.abs(X), Y, sp.csr_array(np.abs(X).astype(dtype)))


def test_no_stored_values_at_all():
    check_classifier(np.zeros_like(X), Y, sp.csr_array(X.shape))


@each_index_type
@pytest.mark.parametrize("columns", [[2, 1, 0], [0, 1, 1], [1, 0, 1], [0, 2, 1]])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_unsorted_or_repeated_columns_are_mended_in_a_copy(build, index_type, columns, place):
    rows = [[0, 1, 2], [], [2], [], [0, 2]]
    rows[place] = columns
    indices, starts = [column for row in rows for column in row], np.cumsum([0, *map(len, rows)])
    values = np.random.default_rng(0).normal(size=len(indices)) * 10.0 ** (np.arange(len(indices)) % 3)
    matrix = with_index_type(sp.csr_array((values.copy(), indices, starts), shape=(5, 3)), index_type)
    matrix.has_canonical_format = True  # SciPy's flags go stale, so they must not be believed.
    check_classifier(matrix.toarray(), np.array([0, 1, 2, 1, 0]), matrix)
    assert matrix.indices.tolist() == indices and matrix.data.tolist() == values.tolist()


def test_one_unsorted_row_late_in_large_data(eager_threads):
    dense, y = table(900, 6, 3)
    matrix = sp.csr_array(dense)
    matrix.indices[-6:], matrix.data[-6:] = matrix.indices[:-7:-1].copy(), matrix.data[:-7:-1].copy()
    check_classifier(dense, y, matrix, max_iter=1)


def test_repeats_in_coo_are_summed_and_stored_zeros_are_zeros():
    matrix = sp.coo_array(([1.0, 2.0, 0.0, -4.0], ([0, 0, 1, 2], [1, 1, 0, 0])), shape=(3, 2))
    check_classifier(matrix.toarray(), np.array([0, 1, 1]), matrix)
    assert matrix.nnz == 4


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_many_repeats_sum_to_the_same_bits_as_in_the_dense_matrix(layout):
    rng = np.random.default_rng(0)
    parts = rng.normal(size=240), rng.integers(3, size=240), np.arange(0, 241, 60)
    matrix = sp.csr_array(parts, shape=(4, 3)).asformat(layout)
    check_classifier(matrix.toarray(), np.arange(4) % 2, matrix)


def check_malformed(matrix, message):
    model = PerceptronClassifier(warm_start=True).partial_fit(X, Y, [0, 1, 2])
    before = state(model)
    for method in "fit", "partial_fit", "predict", "decision_function":
        with pytest.raises(ValueError, match=f"^X .*{message}"):
            getattr(model, method)(*[matrix, Y][: 1 + method.endswith("fit")])
    assert_same(state(model), before)


@each_index_type
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("index", [-1, "one too many", 2**31 - 1])
@pytest.mark.parametrize("place", [0, 11, -1])
def test_an_index_out_of_range(build, layout, index_type, index, place):
    matrix = with_index_type(layout(X), index_type)
    index = X.shape[matrix.format == "csr"] if index == "one too many" else index
    matrix.indices[place] = index
    check_malformed(matrix, f"index {index} .*out of range")


def test_a_64_bit_index_is_not_cut_to_32():
    matrix = with_index_type(sp.csr_array(X), np.int64)
    matrix.indices[-1] += 2**32
    check_malformed(matrix, "out of range")


@pytest.mark.parametrize("axis", ["row", "col"])
def test_a_coo_index_out_of_range(axis):
    matrix = sp.coo_array(X)
    getattr(matrix, axis)[3] = 99
    check_malformed(matrix, "index 99")


@each_index_type
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize(("place", "value"), [(3, 0), (3, -5), (3, 10**9), (0, -1), (-1, 10**9), (-1, 0)])
def test_a_broken_indptr(build, layout, index_type, place, value):
    matrix = with_index_type(layout(X), index_type)
    matrix.indptr[place] = value
    check_malformed(matrix, "indptr")


@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_arrays_of_the_wrong_length(part):
    matrix = sp.csr_array(X)
    setattr(matrix, part, getattr(matrix, part)[:-1])
    check_malformed(matrix, "malformed")


@pytest.mark.parametrize("n_classes", [2, 3, 9])
def test_predicting_a_few_rows_between_batches_uses_the_current_average(build, n_classes):
    dense, y = table(20, 2000, n_classes)
    dense[:, 6:-6] = 0
    dense *= np.random.default_rng(0).random(dense.shape) < 0.5
    matrix, model = sp.csr_array(dense), PerceptronClassifier()
    for i in range(19):
        model.partial_fit(matrix[[i]], y[[i]], np.arange(n_classes))
        early = model.decision_function(matrix[[i + 1]])
        if i % 3 == 0:
            check_predictions(model, dense[[i + 1]], matrix[[i + 1]])
            assert_same(early, model.decision_function(dense[[i + 1]]))
    bad = matrix[[0]]
    bad.indices[-1] = 2**30
    with pytest.raises(ValueError, match="out of range"):
        model.partial_fit(matrix[[0]], y[[0]]).predict(bad)
