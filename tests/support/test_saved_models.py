import copy
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from comparisons import assert_same, check_predictions, state, weights_of
from optional import PerceptronClassifier, pd
from strategies import L, blobs, table

from cperceptron import Perceptron, load

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture(params=["save", "pickle", "deepcopy"])
def round_trip(request, path):
    def through_a_file(model):
        model.save(path)
        return load(path)

    ways = {"save": through_a_file, "pickle": lambda model: pickle.loads(pickle.dumps(model))}
    return ways.get(request.param, copy.deepcopy)


@pytest.mark.parametrize("generator", ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64", "RandomState"])
def test_perceptron_goes_on_as_if_it_had_never_stopped(round_trip, generator):
    X, y = table(31, 4, kind="ties")
    y = np.array(["no", "sí"])[y]
    model, source = Perceptron(4, lr=0.3, max_epochs=3, tie="mistake"), getattr(np.random, generator)(0)
    model.rng = source if generator == "RandomState" else np.random.Generator(source)
    restored = round_trip(model.fit(X, y, trace=True))
    assert repr(restored) == repr(model)
    assert_same(state(restored), state(model))
    assert_same(state(restored.fit(X, y)), state(model.fit(X, y)))


def test_an_unfitted_perceptron(round_trip):
    restored = round_trip(Perceptron(2, seed=3))
    assert_same(state(restored), state(Perceptron(2, seed=3)))
    assert_same(state(restored.fit(L[0], [5, 5, 6])), state(Perceptron(2, seed=3).fit(L[0], [5, 5, 6])))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keep": "last", "multiclass": "ovr", "fit_intercept": False, "shuffle": False},
        {"keep": "best", "early_stopping": True, "class_weight": "balanced"},
        {"class_weight": {np.int64(1): np.float32(0.1)}, "eta0": np.float32(0.1), "random_state": 2**70},
    ],
)
@pytest.mark.parametrize(("n_features", "n_classes"), [(4, 2), (4, 3), (64, 3)])
def test_the_classifier_goes_on_as_if_it_had_never_stopped(round_trip, options, n_features, n_classes):
    X, y = table(150, n_features, n_classes)
    model = PerceptronClassifier(max_iter=3, warm_start=True, **options).fit(X, y)
    restored = round_trip(model)
    assert restored.get_params() == model.get_params()
    assert_same(state(restored), state(model))
    assert_same(state(restored.fit(X, y)), state(model.fit(X, y)))


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_as_random_state_goes_on_too(round_trip, make):
    model = PerceptronClassifier(random_state=make(0), max_iter=2).fit(*blobs())
    restored = round_trip(model)
    assert_same(state(restored.fit(*blobs())), state(model.fit(*blobs())))


def test_a_stream_may_be_interrupted_after_any_batch(round_trip):
    X, y = blobs(spread=3)
    model, restored = PerceptronClassifier(), PerceptronClassifier()
    for batch in np.split(np.arange(len(X)), [1, 2, 30, 31, 32, 60]):
        model.partial_fit(X[batch], y[batch], [0, 1, 2])
        restored = round_trip(restored.partial_fit(X[batch], y[batch], [0, 1, 2]))
        assert_same(state(restored), state(model))


def test_auto_remembers_that_it_chose_the_last_weights(round_trip):
    model = PerceptronClassifier(margin=0, shuffle=False, tol=None).fit(*L)
    assert weights_of(round_trip(model)).tolist() == [[1, 1, -3]]


@pytest.mark.parametrize(
    "labels", [[False, True], np.float32([1, 2]), ["1", "2"], np.array(["a\0", "日本"], object), [1, 10**30]]
)
def test_labels_and_column_names_keep_their_type(round_trip, labels):
    X = pd.DataFrame({"größe": [0, 1], "$array": [1, 0]})
    model = PerceptronClassifier(class_weight={labels[0]: 2}).fit(X, labels)
    restored = round_trip(model)
    assert restored.class_weight == model.class_weight
    np.testing.assert_array_equal(restored.predict(X), np.asarray(labels), strict=True)
    np.testing.assert_array_equal(restored.feature_names_in_, model.feature_names_in_, strict=True)


def test_save_leaves_out_the_callback(path):
    model = PerceptronClassifier(callback=lambda *_: False).fit(*L)
    model.save(path)
    assert load(path).callback is None and model.callback is not None


def test_the_file_is_a_plain_npz_under_the_name_given(tmp_path):
    PerceptronClassifier().fit(L[0], np.array(["a", "a", "b"], object)).save(str(tmp_path / "model"))
    assert [found.name for found in tmp_path.iterdir()] == ["model"]
    with np.load(tmp_path / "model", allow_pickle=False) as archive:
        assert dict(archive)["format_version"] == 2


def test_a_failed_save_leaves_the_old_file(path):
    Perceptron(2).fit(*L).save(path)
    before, broken = path.read_bytes(), Perceptron(2)
    broken.w[0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        broken.save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]
    Perceptron(5).save(path)
    assert load(path).n_features == 5


def test_saving_an_unfitted_classifier_leaves_the_old_file(path):
    from sklearn.exceptions import NotFittedError

    Perceptron(2).fit(*L).save(path)
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        PerceptronClassifier().save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_missing_paths_are_named(tmp_path):
    for call in load, Perceptron(1).save:
        with pytest.raises(FileNotFoundError, match=r"nowhere.*model\.npz"):
            call(tmp_path / "nowhere" / "model.npz")


def rewrite(path, **members):
    with np.load(path) as archive:
        members = dict(archive) | members
    np.savez(path, **members)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(b""), "not a cperceptron model"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps(Perceptron(2))), "not a cperceptron model"),
        (lambda path: np.savez(path, w=np.zeros(2)), "not a cperceptron model"),
        (lambda path: rewrite(path, format_version=3), "version 3.*upgrade"),
        (lambda path: rewrite(path, array_0=np.array([np.nan, 0])), "damaged"),
        (lambda path: rewrite(path, array_0=np.array([1.0, 2.0], object)), "damaged.*pickle"),
    ],
)
def test_damaged_foreign_and_newer_files_are_refused(path, damage, message):
    Perceptron(2).fit(*L).save(path)
    damage(path)
    with pytest.raises(ValueError, match=rf"model\.npz .*{message}"):
        load(path)


# Every later release must open these files, so they are never written again. Each holds the model
# that its test describes, which relies on no default.
ROWS = [[0.1, 1.0], [0.7, -0.3], [-0.9, 0.2], [0.4, 0.4], [0.3, 0.9], [-0.2, -0.6], [0.6, -0.1]]
NAMES = ["fig", "kiwi", "plum", "kiwi", "plum", "fig", "fig"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_perceptron(version):
    y = [name == "fig" for name in NAMES]
    model = Perceptron(2, lr=0.1, max_epochs=3, seed=7, shuffle=True, tie="negative").fit(ROWS, y, trace=True)
    stored = load(STORED / f"perceptron-format-{version}.npz")
    assert_same(state(stored), state(model))
    assert_same(state(stored.fit(ROWS, y)), state(model.fit(ROWS, y)))


FRUIT = {"sweet": [row[0] for row in ROWS], "sour": [row[1] for row in ROWS]}
RULE = {"eta0": 0.1, "margin": 0.25, "multiclass": "joint", "keep": "average", "class_weight": {"fig": 2}}
RULE |= {"max_iter": 3, "tol": None, "random_state": 7, "warm_start": True}
# What the release that wrote them gave.
WEIGHTS_OF_FORMAT_1 = [
    [0.12380952380952381, 0.10238095238095235, 0.1476190476190476],
    [0.050952380952380964, -0.15380952380952384, -0.06190476190476191],
    [-0.17476190476190478, 0.05142857142857143, -0.08571428571428574],
]


@pytest.mark.parametrize("name", ["classifier-format-1.npz", "classifier-format-1.pickle"])
def test_a_classifier_of_format_1(name, round_trip):
    X = pd.DataFrame(FRUIT)
    if name.endswith("pickle"):
        with warnings.catch_warnings(action="ignore"):  # scikit-learn's, if its version differs
            stored = pickle.loads((STORED / name).read_bytes())
    else:
        stored = load(STORED / name)
    for model in stored, round_trip(stored):
        assert (
            model.get_params() == PerceptronClassifier(**RULE, scale=False, n_iter_no_change=5).get_params()
        )
        assert model.feature_names_in_.tolist() == ["sweet", "sour"]
        assert_same(weights_of(model), WEIGHTS_OF_FORMAT_1)
        assert [epoch["updates"] for epoch in model.history_] == [5, 7, 7]
        check_predictions(model, X.to_numpy(), X)
    # It trains on from its weights and their average: 21 visits, against one more.
    assert 0 < np.abs(weights_of(stored.partial_fit(X[:1], NAMES[:1])) - WEIGHTS_OF_FORMAT_1).max() < 0.02
    labels = np.where(X["sweet"] > 0, "kiwi", "fig")
    assert stored.set_params(max_iter=200, keep="auto").fit(X, labels).score(X, labels) == 1


def test_a_classifier_of_format_2():
    X = pd.DataFrame(FRUIT)
    model = PerceptronClassifier(**RULE, scale=True).fit(X, NAMES)
    stored = load(STORED / "classifier-format-2.npz")
    assert_same(state(stored), state(model))
    assert_same(state(stored.fit(X, NAMES)), state(model.fit(X, NAMES)))
