"""DaskPerceptronClassifier on Dask's local schedulers."""

import pickle
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

import cperceptron
from cperceptron.dask import DaskPerceptronClassifier, grouping, rounds
from cperceptron.sklearn import PerceptronClassifier

CHUNKS = (70, 30, 100, 45, 55, 100)  # more than one level of the tree
ROWS = sum(CHUNKS)


def make(classes=3, rows=ROWS, width=5):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, width))
    return X, (X @ rng.standard_normal((width, classes)) + rng.normal(0, 0.5, (rows, classes))).argmax(axis=1)


def cut(array, chunks=CHUNKS):
    return da.from_array(array, chunks=(chunks, -1)[: array.ndim], asarray=False)


def frame_of(X, y, partitions=4):
    table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    return dd.from_pandas(table, npartitions=partitions)


def fit(X, y, sample_weight=None, **options):
    return DaskPerceptronClassifier(**{"max_iter": 4, **options}).fit(X, y, sample_weight)


def assert_same(model, other):
    np.testing.assert_array_equal(model.coef_, other.coef_)
    np.testing.assert_array_equal(model.intercept_, other.intercept_)
    assert model.history_ == other.history_


def mixed_by_hand(X, y, weights, rounds, margin):
    """The last and the mean weights of unshuffled, unscaled mixing on two classes, from the definition."""
    norm = (X**2).sum(axis=1).mean()
    X, shared, means = np.c_[X, np.ones(len(X))], np.zeros(X.shape[1] + 1), []
    for _ in range(rounds):
        mixed, mean = 0, 0
        for rows in np.split(np.arange(len(X)), np.cumsum(CHUNKS)[:-1]):
            w, visited, means_so_far = shared, [], weights[rows].cumsum() / np.arange(1, len(rows) + 1)
            for x, sign, step, typical in zip(
                X[rows], 2 * y[rows] - 1, weights[rows], means_so_far, strict=True
            ):
                w = w + step * sign * np.r_[x[:-1], norm / 4] * (
                    sign * w @ x <= margin * typical * 1.25 * norm
                )
                visited.append(w)
            share = weights[rows].sum() / weights.sum()
            mixed, mean = mixed + share * w, mean + share * np.mean(visited, axis=0)
        shared = mixed
        means.append(mean)
    return {"last": shared, "average": np.mean(means, axis=0)}


@pytest.mark.parametrize("keep", ["last", "average"])
def test_rounds_follow_the_definition(keep):
    (X, y), weights = make(2), np.random.default_rng(1).uniform(0.1, 3, ROWS)
    model = fit(cut(X), cut(y), cut(weights), keep=keep, shuffle=False, margin=0.3, scale=False)
    expected = mixed_by_hand(X, y, weights, 4, 0.3)[keep]
    np.testing.assert_allclose(np.r_[model.coef_[0], model.intercept_], expected, rtol=1e-11)


@pytest.mark.parametrize("width", [5, 60])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"multiclass": "ovr", "eta0": 0.3},
        {"fit_intercept": False},
        {"class_weight": "balanced"},
        {"class_weight": {0: 3, 1: 0}},
        {"keep": "best"},
        {"max_iter": 200, "n_iter_no_change": 2, "tol": 0.01},
    ],
)
def test_under_the_classic_rule_one_unshuffled_partition_is_the_sequential_fit(options, width):
    X, y = make(width=width)
    options = {"keep": "last", "shuffle": False, "max_iter": 8, "margin": 0, **options}
    assert_same(fit(cut(X, ROWS), y, **options), PerceptronClassifier(**options).fit(X, y))


def test_storage_and_containers_do_not_change_the_model():
    X, y = make()
    X = np.where(abs(X) < 0.5, 0, X).astype(np.float32)
    expected, frame = fit(cut(X, 100), cut(y, 100)), frame_of(X, y)
    features = frame.drop(columns="label")
    for pair in [
        (cut(np.asfortranarray(X, float), 100), y.tolist()),
        (da.from_array(X, (100, 2)), cut(y, 33)),
        (cut(scipy.sparse.csr_array(X), 100), y),
        (cut(X, 100).map_blocks(scipy.sparse.csc_matrix), y),
        (features, frame["label"]),
        (features, frame["label"].compute()),
        (features, frame["label"].to_dask_array()),
        (features.to_dask_array(), frame["label"]),
        (features.to_dask_array(lengths=True), frame["label"].to_dask_array(lengths=True).rechunk(33)),
    ]:
        model = fit(*pair)
        assert_same(model, expected)
        assert model.score(*pair) == expected.to_local().score(X, y)
        np.testing.assert_array_equal(model.predict(pair[0]).compute(), expected.predict(X))


def test_chunks_of_the_sparse_package():
    sparse = pytest.importorskip("sparse")
    X, y = make()
    lazy = cut(X).map_blocks(sparse.COO)
    model = fit(lazy, y)
    assert_same(model, fit(cut(X), y))
    np.testing.assert_array_equal(model.predict(lazy).compute(), model.predict(X))


def test_the_seed_matters_and_the_threads_do_not():
    X, y = make()
    expected = fit(cut(X), y, n_jobs=1)
    assert_same(fit(cut(X), y, n_jobs=2), expected)
    with dask.config.set(scheduler="synchronous"):
        assert_same(fit(cut(X), y), expected)
    assert not np.array_equal(fit(cut(X), y, random_state=1).coef_, expected.coef_)
    assert_same(*(fit(cut(X), y, random_state=np.random.default_rng(5)) for _ in range(2)))


def test_large_data_is_read_again_each_round_with_the_same_result(monkeypatch):
    X, y = make()
    reads = []
    counted = cut(X).map_blocks(lambda block: reads.append(1) or block, meta=X[:0])
    held = fit(counted, y)
    assert len(reads) == 2 * len(CHUNKS)
    reads.clear()
    monkeypatch.setattr(rounds, "MOST_HELD_BYTES", X.nbytes - 1)
    assert_same(fit(counted, y), held)
    assert len(reads) == (1 + 4) * len(CHUNKS) + 2 + 4  # and a few, for `converged_` and calibration


def test_each_parquet_file_is_a_partition_whatever_columns_are_used(tmp_path):
    X, y = make(width=12)
    frame_of(X, y).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    model = fit(frame[["x0", "x1"]], frame["label"])
    assert_same(model, fit(cut(X[:, :2], 100), y))
    assert model.feature_names_in_.tolist() == ["x0", "x1"]


def test_rows_keep_their_labels_through_an_unrepeatable_step():
    X, _ = make()
    frame = frame_of(X, X[:, 0] > 0)
    frame = frame.map_partitions(lambda part: part.sample(frac=1)).shuffle(on="x1")
    assert fit(frame[["x0", "x2"]], frame["label"]).score(frame[["x0", "x2"]], frame["label"]) > 0.95


@pytest.mark.parametrize("early_stopping", [False, True])
def test_empty_partitions_and_weightless_rows_change_nothing(early_stopping):
    X, y = make()
    expected = fit(cut(X[100:], (100, 200)), y[100:], early_stopping=early_stopping)
    weights = np.r_[np.zeros(100), np.ones(300)]
    model = fit(cut(X, (0, 60, 140, 0, 200, 0)), y, weights, early_stopping=early_stopping)
    assert_same(model, expected)
    assert model.score(cut(X, (0, 60, 340)), y, weights) == expected.score(X[100:], y[100:])


def test_very_unequal_partitions_that_lack_classes():
    X, y = make(5, 3000)
    model = fit(cut(X, (1, 2, 2900, 0, 3, 94)), y, max_iter=1000)
    assert model.score(X, y) > PerceptronClassifier().fit(X, y).score(X, y) - 0.01


def test_balanced_weights_come_from_all_the_partitions():
    X, y = make()
    listed = dict(enumerate(ROWS / (3 * np.bincount(y))))
    assert_same(fit(cut(X), y, class_weight="balanced"), fit(cut(X), y, class_weight=listed))


def test_warm_starts_equal_one_longer_fit():
    X, y = make()
    model = fit(cut(X), y, max_iter=2, warm_start=True).fit(cut(X), y)
    np.testing.assert_array_equal(model.coef_, fit(cut(X), y).coef_)


def test_best_is_the_round_with_fewest_errors():
    X, y = make()
    scores = []
    fit(cut(X), y, keep="last", max_iter=8, callback=lambda model, _: scores.append(model.score(X, y)))
    assert fit(cut(X), y, keep="best", max_iter=8).score(X, y) == max(scores) > scores[-1]


def test_early_stopping_judges_rows_it_does_not_train_on():
    X, y = make(2, width=600)
    model = fit(
        cut(X, (199, 1, 200)), np.random.default_rng(0).permutation(y), early_stopping=True, max_iter=99
    )
    assert model.n_iter_ < 99
    assert model.history_[-1]["validation_accuracy"] < 0.7 < 0.9 < model.history_[-1]["accuracy"]
    with pytest.raises(ValueError, match="no rows to validate on"):
        fit(cut(X[:2], 1), [0, 1], early_stopping=True)


def test_callback_and_progress_bar(capsys):
    X, y = make()
    records = []
    model = fit(cut(X), y, verbose=1, callback=lambda _, record: records.append(record) or len(records) == 2)
    assert model.history_ == records
    assert len(records) == 2
    assert "2/2" in capsys.readouterr().err


def test_a_callback_cannot_train_the_model():
    X, y = make()
    with pytest.raises(RuntimeError, match="callback"):
        fit(cut(X), y, callback=lambda model, _: model.fit(cut(X), y))


def test_converged_speaks_of_every_partition():
    X, y = np.array([[-2.0], [2], [-1], [1], [3], [-3]]), np.array([0, 1, 0, 1, 1, 0])
    X, y = np.tile(X, (20, 1)), np.tile(y, 20)
    assert fit(cut(X, 40), y, max_iter=99).converged_
    y[-1] = 1
    assert not fit(cut(X, 40), y, max_iter=99).converged_


def in_runs(y, count):
    runs = np.array_split(y.argsort(kind="stable"), count)
    return np.concatenate([runs[at] for at in np.random.default_rng(0).permutation(count)])


@pytest.mark.parametrize("partitions", [2, 8, 40])
@pytest.mark.parametrize("runs", [1, 12, 60])
def test_sorted_rows_get_a_good_model(partitions, runs):
    X, y = load_digits(return_X_y=True)
    order, chunk = in_runs(y, runs), -(-len(y) // partitions)
    shuffled = fit(cut(X, chunk), y, max_iter=30).score(X, y)
    assert fit(cut(X[order], chunk), y[order], max_iter=30).score(X, y) > shuffled - 0.015


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
def test_a_partition_for_each_class(storage):
    X, y = load_iris(return_X_y=True)
    assert fit(cut(storage(X), 50), y, np.ones(150), max_iter=1000).score(X, y) > 0.95


@pytest.mark.parametrize("chunk", [1, 3, 10])
def test_partitions_of_a_few_rows(chunk):
    X, y = load_iris(return_X_y=True)
    assert fit(cut(X, chunk), y, max_iter=1000).score(X, y) > 0.95


def test_sorted_rows_too_large_to_join_are_refused(monkeypatch):
    X, y = load_iris(return_X_y=True)
    monkeypatch.setattr(grouping, "MOST_JOINED_BYTES", X.nbytes // 2)
    with pytest.raises(ValueError, match="shuffle the rows"):
        fit(cut(X, 50), y)
    assert fit(cut(X, 10), y, max_iter=1000).score(X, y) > 0.95


@pytest.mark.parametrize("chunk", [50, 150])
def test_sorted_rows_are_refused_without_shuffle(chunk):
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="shuffle=True"):
        fit(cut(X, chunk), y, shuffle=False)


def test_shuffled_rows_stay_where_they_are():
    rng = np.random.default_rng(0)
    for _ in range(300):
        shares = rng.dirichlet(np.full(rng.choice([2, 3, 50]), rng.choice([0.2, 10])))
        lengths = np.ceil(rng.lognormal(rng.uniform(1, 9), rng.choice([0, 2]), rng.integers(2, 100)))
        assert grouping.skew(rng.multinomial(lengths.astype(int), shares)) <= grouping.HARMLESS_SKEW


def test_a_rare_class_in_one_place_counts_as_sorted():
    assert grouping.skew(np.array([[10_000, 0]] * 19 + [[9_000, 1_000]])) > grouping.MOST_SKEW


@pytest.mark.parametrize("names", [["no", "yes"], ["a", "b", "c"], [False, True], [5, 7, 9]])
def test_lazy_answers_equal_the_local_ones(names):
    X, y = make(len(names))
    y = np.array(names)[y]
    frame = frame_of(X, y).query("index < 100 or index >= 200")  # leaves an empty partition
    features = frame.drop(columns="label")
    for lazy, labels in (cut(X, (0, 150, 250)), y), (features, frame["label"]):
        model, rows = fit(lazy, labels), lazy.compute()
        assert model.classes_.tolist() == names
        for method in "predict", "decision_function":
            answer, expected = getattr(model, method)(lazy), getattr(model.to_local(), method)(rows)
            assert dask.is_dask_collection(answer)
            assert answer.shape[1:] == expected.shape[1:]
            np.testing.assert_array_equal(answer.compute(), expected)
    assert (model.predict(features) == frame["label"]).mean().compute() == model.score(
        features, frame["label"]
    )


@pytest.mark.parametrize("names", [["no", "yes"], [3, 4]])
def test_predictions_can_be_written_to_parquet(names, tmp_path):
    X, y = make(2)
    features = frame_of(X, y).drop(columns="label")
    model = fit(features, pd.Series(np.array(names, object)[y]))
    features.assign(predicted=model.predict(features)).to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path)["predicted"].tolist() == model.predict(features.compute()).tolist()


def test_a_lazy_answer_is_not_changed_by_later_training():
    X, y = make()
    model = fit(cut(X), y, keep="last")
    lazy, expected = model.decision_function(cut(X)), model.decision_function(X)
    model.partial_fit(X[:9], (y[:9] + 1) % 3)
    np.testing.assert_array_equal(lazy.compute(), expected)
    assert not np.array_equal(model.decision_function(cut(X)).compute(), expected)


def test_to_local_save_pickle_and_clone(tmp_path):
    frame = frame_of(*make())
    X, y = frame.drop(columns="label"), frame["label"]
    model = fit(X, y, margin=0.1)
    model.save(tmp_path / "model.npz")
    local, loaded = model.to_local(), cperceptron.load(tmp_path / "model.npz")
    assert type(local) is type(loaded) is PerceptronClassifier
    for other in local, loaded, pickle.loads(pickle.dumps(model)), clone(model).fit(X, y):
        assert_same(other, model)
        assert other.get_params() == model.get_params()
        assert other.feature_names_in_.tolist() == list(X.columns)
    local.partial_fit(*dask.compute(X, y))
    assert_same(model, loaded)


def test_data_in_memory_gets_the_sequential_fit():
    X, y = make()
    assert_same(fit(X, y), PerceptronClassifier(max_iter=4).fit(X, y))


def changed(array, index, value):
    array = array.astype(np.result_type(array, np.asarray(value)))
    array[index] = value
    return array


X0, Y0 = make()
BAD = {
    r"X has NaN at row 5, column 2 \(in partition 2\)": (cut(changed(X0, (105, 2), np.nan)), Y0),
    r"X has infinity at row 0, column 1 \(in partition 1\)": (
        cut(scipy.sparse.csr_array(changed(X0, (70, 1), np.inf))),
        Y0,
    ),
    "X must hold numbers, not text": (cut(X0.astype(str)), Y0),
    "X must be 2-D": (cut(Y0), Y0),
    "X has no rows": (cut(X0)[:0], Y0[:0]),
    r"y has NaN at row 1, not a label \(in partition 1\)": (cut(X0), changed(Y0, 71, np.nan)),
    "continuous": (cut(X0), X0[:, 0]),
    "y has one class": (cut(X0), Y0 * 0),
    "y is None": (cut(X0), None),
    "y should be a 1d array": (cut(X0), cut(X0)),
    "y has 399 values for 400 rows": (cut(X0), Y0[1:]),
    "X has 6 partitions but y has 4": (frame_of(X0, Y0, 6).values, frame_of(X0, Y0)["label"]),
    "y has 100 labels for 0 rows": (frame_of(X0, Y0).query("index >= 100").values, frame_of(X0, Y0)["label"]),
    "sample_weight must not be negative": (cut(X0), Y0, -Y0),
    "every row's weight is zero": (cut(X0), Y0, Y0 * 0),
    "overflow": (cut(X0 * 1e200), Y0),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named_and_leaves_the_model(message):
    model = fit(cut(X0), Y0)
    with dask.config.set(scheduler="synchronous"), pytest.raises((ValueError, TypeError), match=message):
        model.fit(*BAD[message])
    assert_same(model, fit(cut(X0), Y0))


def test_predicting_names_the_partition_of_a_bad_value():
    bad = changed(X0, (205, 2), np.nan)
    for clean, lazy in (X0, cut(bad, 100)), (frame_of(X0, Y0).iloc[:, :5], frame_of(bad, Y0).iloc[:, :5]):
        model = fit(clean, pd.Series(Y0))
        for compute in model.predict(lazy).compute, partial(model.score, lazy, pd.Series(Y0)):
            with pytest.raises(ValueError, match=r"NaN at row 5, column 2 \(in partition 2\)"):
                compute()


def test_misuse_is_refused_before_anything_is_computed():
    frame = frame_of(X0, Y0)
    with pytest.raises(NotFittedError):
        DaskPerceptronClassifier().predict(cut(X0))
    with pytest.raises(TypeError, match="warm_start=True"):
        DaskPerceptronClassifier().partial_fit(cut(X0), Y0, [0, 1, 2])
    with pytest.raises(ValueError, match="X has 4 features"):
        fit(cut(X0), Y0).predict(cut(X0[:, 1:]))
    with pytest.raises(ValueError, match="feature names"):
        fit(frame[["x0", "x1"]], frame["label"]).predict(frame[["x1", "x0"]])


def test_a_warm_start_keeps_to_its_features_and_classes():
    model = fit(cut(X0), Y0, warm_start=True)
    with pytest.raises(ValueError, match="X has 4 features"):
        model.fit(cut(X0[:, 1:]), Y0)
    with pytest.raises(ValueError, match=r"y has 9 at row 2.*partition 1"):
        model.fit(cut(X0), changed(Y0, 72, 9))
    assert model.fit(cut(X0), Y0 % 2).classes_.tolist() == [0, 1, 2]


def test_labels_are_not_paired_with_a_frame_that_dask_may_have_sorted():
    X = pd.DataFrame({"x": np.linspace(-1, 1, 500)}).sample(400, random_state=0)
    y, frame = X["x"] > 0, dd.from_pandas(X, npartitions=2)
    unindexed = pd.Series(y.to_numpy())
    for labels in y, y.to_numpy(), y.tolist(), unindexed, cut(y.to_numpy(), 200):
        for features in frame, frame.values, frame.to_dask_array(lengths=True) * 2:
            with pytest.raises(ValueError, match="put y in the frame"):
                fit(features, labels)
    with pytest.raises(ValueError, match="put y in the frame"):
        fit(cut(X.to_numpy(), 200), dd.from_pandas(y, npartitions=2))
    with pytest.raises(ValueError, match="put sample_weight in the frame"):
        fit(frame, dd.from_pandas(y, npartitions=2), np.ones(400))
    unsorted = dd.from_pandas(X, npartitions=2, sort=False)
    with pytest.raises(ValueError, match="different indexes"):
        fit(unsorted, dd.from_pandas(y[::-1], npartitions=2, sort=False))
    assert fit(unsorted, y).score(unsorted, y) > 0.95


@pytest.mark.parametrize("method", ["disk", "tasks"])
@pytest.mark.parametrize("step", ["merge", "shuffle"])
def test_arrays_from_a_shuffled_frame_are_refused_and_the_frame_is_not(step, method):
    frame = frame_of(X0, X0[:, 0] > 0).reset_index().rename(columns={"index": "k"})
    other = dd.from_pandas(pd.DataFrame({"k": range(ROWS), "extra": 1.0}), npartitions=3)
    with dask.config.set({"dataframe.shuffle.method": method}):
        S = frame.merge(other, on="k") if step == "merge" else frame.shuffle(on="k")
        X, y = S[["x0", "x1"]], S["label"]
        for pair in (X.values, y.values), (X, y.values), (X.values, y), (X, y.compute()):
            with pytest.raises(ValueError, match="pass the Dask data frame"):
                fit(*pair)
        assert fit(X, y).score(X, y) > 0.95
        whole = S[["x0", "x1", "label"]].astype(float).values
        assert fit(whole[:, :2], whole[:, 2]).score(X0[:, :2], X0[:, 0] > 0) > 0.95


def test_many_small_partitions_cost_at_most_a_point(default_shards):
    X, y = make(20, 24_000, 30)
    alone = PerceptronClassifier().fit(X[:12_000], y[:12_000]).score(X[12_000:], y[12_000:])
    assert fit(cut(X[:12_000], 40), y[:12_000], max_iter=1000).score(X[12_000:], y[12_000:]) > alone - 0.01


def test_units_do_not_matter_even_where_partitions_differ_in_them():
    X, y = make(rows=3000)
    rare = np.where(np.arange(3000) % 701 == 700, 1e9, 0)
    raw = np.c_[X * 10.0 ** np.arange(-4, 6, 2) + 1000, 1.7e9 + 60 * np.arange(3000), rare]
    plain = fit(cut(X, 500), y, max_iter=1000).score(X, y)
    assert fit(cut(raw, 500), y, max_iter=1000).score(raw, y) > plain - 0.01


def test_scores_of_numbered_classes_can_be_written_to_parquet(tmp_path):
    frame = frame_of(X0, Y0)
    features = frame.drop(columns="label")
    model = fit(features, frame["label"])
    model.decision_function(features).to_parquet(tmp_path)
    written = pd.read_parquet(tmp_path)
    assert list(written.columns) == ["0", "1", "2"]
    np.testing.assert_array_equal(written, model.decision_function(features.compute()))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_probabilities_are_lazy_and_about_as_good_as_on_one_machine(n_classes):
    X, y = make(n_classes, 6000)
    frame = frame_of(X, y)
    for lazy, labels in (cut(X, 1000), y), (frame.drop(columns="label"), frame["label"]):
        model, rows = fit(lazy, labels, max_iter=1000), lazy.compute()
        for method in "predict_proba", "predict_log_proba":
            np.testing.assert_array_equal(
                getattr(model, method)(lazy).compute(), getattr(model, method)(rows)
            )
        alone = log_loss(y, PerceptronClassifier().fit(X, y).predict_proba(X))
        assert log_loss(y, model.predict_proba(rows)) < 1.03 * alone


@pytest.mark.parametrize(
    "options", [{}, {"keep": "last"}, {"margin": 0}, {"margin": 0, "keep": "last"}], ids=str
)
@pytest.mark.parametrize("penalty", ["l1", "l2", "elasticnet"])
def test_penalties(penalty, options):
    X, y = make(3, 6000)
    X = np.c_[X, np.random.default_rng(1).normal(size=(6000, 20))]
    free, model = (
        fit(cut(X, 1500), y, max_iter=9, penalty=p, alpha=0.02, l1_ratio=0.7, **options)
        for p in (None, penalty)
    )
    assert np.abs(model.coef_).sum() < 0.8 * np.abs(free.coef_).sum()
    assert (np.mean(model.coef_[:, 5:] == 0) > 0.9) == (penalty != "l2")
    assert "margin" in options or model.score(X, y) > free.score(X, y) - 0.03


def test_initial_weights():
    X, y = make()
    good = PerceptronClassifier(margin=0).fit(X, y)
    model = DaskPerceptronClassifier(margin=0, eta0=1e-9, max_iter=1)
    model.fit(cut(X), y, coef_init=good.coef_, intercept_init=good.intercept_)
    np.testing.assert_allclose(model.coef_, good.coef_, atol=1e-6)


def test_wide_sparse_chunks_send_only_the_weights_that_are_used():
    X, y = make()
    X[abs(X) < 0.3] = 0
    narrow = scipy.sparse.csr_array(X)
    wide = scipy.sparse.csr_array((narrow.data, narrow.indices * 200_000, narrow.indptr), (ROWS, 2**20))
    model, expected = fit(cut(wide), y, warm_start=True).fit(cut(wide), y), fit(cut(narrow), y, max_iter=8)
    np.testing.assert_array_equal(model.decision_function(cut(wide)).compute(), expected.decision_function(X))
    assert len(pickle.dumps(model)) < 10_000
