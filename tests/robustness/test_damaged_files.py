"""A damaged model file is refused by name, within a cap on memory, or gives a model that is safe to use."""

import io
import json
import pickle
import struct
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from comparisons import weights_of
from effort import SEED, examples, seeded
from hypothesis import given
from hypothesis import strategies as st
from optional import KernelPerceptronClassifier, PerceptronClassifier, pd, sp
from strategies import blobs

from cperceptron import Perceptron, Tagger, load
from cperceptron._support import modelfile
from cperceptron.tagging.columns import Layout

TABLES, STORED = (Path(__file__).parents[1] / folder for folder in ("table", "stored"))
HEADER = "cperceptron.npy"
MOST_BYTES = 2**22  # that loading a file of a few kilobytes may hold
X, Y = blobs(12, 3)
SENTENCE, TAGS = ["Ada", "Byron", "é"], ["B-PER", "I-PER", "O"]
CELLS = {  # by the name of a column; any other holds numbers
    "day": ["2024-01-03", "2025-07-19", "2024-03-09"],
    "wait": ["01:30:00", "17:05:00", "09:00:00"],
    "remark": ["the parcel came late", "very good and quick", "it was broken"],
    "size": ["12GB", "3GB", "1GB"],
    "colour": ["red", "blue", "red"],
}

NUMBERS = [-1, 0, 1, 2, 3, 625, 2**31, 2**32, 2**53, 2**63, 2**128 - 1, 10**400, 0.5, 5e-324, 1e308, np.nan]
WORDS = [
    "",
    "x",
    "\0",
    "\ud800",
    "1e999",
    "best",
    "average",
    "last",
    "balanced",
    "table",
    "MT19937",
    "Philox",
]
VALUES = [*NUMBERS, *WORDS, None, True, False, [], [1], [[1, 2]], ["a", "a"], {}, {"$objects": [1, 2]}]
VALUES.append(["x" * 3000, *[""] * 3000])  # 36 MB as an array
ARRAY_CHANGES = [
    *[lambda a, t=t: a.astype(t) for t in ["?", "u1", "f2", ">f8", "g", "c16", "U3", "S3", "M8[D]", "V8"]],
    *[lambda a, v=v: np.full_like(a, v) for v in [0, -1, 2**31, 2**63 - 1, 1e308, np.nan]],
    *[lambda a, i=i: a[i] for i in np.s_[:0, :1, 1:, ::-1, None, 0]],
    lambda a: a.T,
    lambda a: np.concatenate([a, a]),
    lambda a: np.concatenate([a, a], axis=-1),
]
SHAPES = [(2**27,), (2**40,), (2**31, 2**31), (2**27, 0), (0, 2**40), (0, 2), (-1,), (2**64,), ()]


def perceptron(generator):
    model = Perceptron(3, max_epochs=2)
    model.rng = np.random.Generator(generator(0))
    return model.fit(X, np.array(["no", "yes"])[Y % 2], trace=True)


def classifier(**options):
    return PerceptronClassifier(max_iter=2, warm_start=True, **options)


def spread_out(width):
    """The values of X as sparse rows, in the first, the middle and the last column."""
    return sp.csr_array(
        (X.ravel(), np.tile([0, width // 2, width - 1], 12), np.arange(0, 37, 3)), (12, width)
    )


def table(data, **options):
    return pytest.importorskip("cperceptron.table", exc_type=ImportError).train(data, max_iter=2, **options)


def every_kind_of_column():
    columns = {name: cells * 4 for name, cells in CELLS.items()}
    remarks = [f"{remark} {i}" for i, remark in enumerate(columns["remark"])]
    return columns | {"remark": remarks, "grams": X[:, 0], "verdict": [True, False, True] * 4}


def tagger_of_a_file():
    tagger = Tagger().fit([SENTENCE], [TAGS])
    tagger._layout = Layout("conllu", 1, 3)
    return tagger


MODELS = {
    "Perceptron": lambda: perceptron(np.random.PCG64),
    "Perceptron, MT19937": lambda: perceptron(np.random.MT19937),
    "Perceptron, Philox": lambda: perceptron(np.random.Philox),
    "two classes": lambda: classifier(keep="best", early_stopping=True, class_weight={0: 2}).fit(X, Y % 2),
    "three classes": lambda: classifier(random_state=np.random.Generator(np.random.SFC64(0))).fit(X, Y),
    "named": lambda: classifier().fit(pd.DataFrame(X, columns=[*"xyz"]), np.array([*"abc"], object)[Y]),
    "format 1": lambda: load(STORED / "classifier-format-1.npz"),
    "penalised": lambda: classifier(penalty="elasticnet", alpha=0.05).fit(X, Y),
    "penalised, classic": lambda: classifier(penalty="elasticnet", margin=0, keep="last").fit(X, Y % 2),
    "wide stream": lambda: classifier(penalty="l1").partial_fit(spread_out(2**20), Y, [0, 1, 2]),
    "kernel": lambda: KernelPerceptronClassifier(max_iter=2).fit(X, Y),
    "kernel, sparse": lambda: KernelPerceptronClassifier(kernel="poly", max_iter=2).fit(
        sp.csr_array(np.hstack([X, np.eye(12)])), Y % 2
    ),
    "kernel, wide": lambda: KernelPerceptronClassifier(max_iter=2).fit(spread_out(2**20), Y),
    "tagger": tagger_of_a_file,
    "tagger, features": lambda: Tagger(word_key="a").fit([[{"a": "b", "n": 0.5}, {"a": "c"}]], [[7, 3]]),
    "table": lambda: table(every_kind_of_column()),
    "table, kernel": lambda: table(every_kind_of_column(), kernel="rbf"),
    "table, format 1": lambda: load(TABLES / "fruit.npz"),
    "svmlight": lambda: load(TABLES / "svmlight.npz"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture(params=MODELS)
def whole(request, path):
    MODELS[request.param]().save(path)
    return path.read_bytes()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    """An archive whose checksums are right."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_header(members, text):
    return {**members, HEADER: as_npy(np.frombuffer(text.encode(), np.uint8))}


def slots(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], (dict, list)):
            yield from slots(tree[key])


def cut_short(content, pick):
    return content[: pick(range(len(content)))]


def change_bytes(content, pick):
    at = pick(range(len(content)))
    new = pick([bytes([pick(range(256))]), b"\xff" * 4, b"\0" * 4, struct.pack("<I", 2**27)])
    return content[:at] + new + content[at + pick([len(new), len(new), 0]) :]


def change_member_bytes(content, pick):
    members = unzipped(content)
    name = pick(list(members))
    return zipped(
        {**members, name: pick([change_bytes, change_bytes, cut_short])(members[name] or b" ", pick)}
    )


def change_header_value(content, pick):
    members = unzipped(content)
    header = json.loads(np.load(io.BytesIO(members[HEADER])).tobytes())
    (tree, key), (other, other_key) = pick(list(slots(header))), pick(list(slots(header)))
    tree[key] = json.loads(json.dumps(pick([pick(VALUES), pick(VALUES), other[other_key]])))
    if pick(range(9)) == 0:
        del tree[key]
    return zipped(with_header(members, json.dumps(header)))


def change_array(content, pick):
    members = unzipped(content)
    name = pick([name for name in members if name != HEADER])
    with suppress(ValueError, TypeError, IndexError, OverflowError), np.errstate(all="ignore"):
        members[name] = as_npy(pick(ARRAY_CHANGES)(np.load(io.BytesIO(members[name]))))
    return zipped(members)


def claim_another_size(content, pick):
    members, file = unzipped(content), io.BytesIO()
    descr = pick(["<f8", "<i8", "|u1", "<U0", "|V0", "<U99999999"])
    np.lib.format.write_array_header_1_0(
        file, {"descr": descr, "fortran_order": False, "shape": pick(SHAPES)}
    )
    return zipped({**members, pick(list(members)): file.getvalue() + pick([b"", bytes(8)])})


def use(model):
    """Predict and train, and return the names of the calls that succeeded.

    Bad values may be refused with a reason. Nothing else may happen, and no NaN may come of it.
    """
    if isinstance(model, Tagger):
        successes = set(use_tagger(model))
    elif hasattr(model, "spellings"):
        successes = set(use_table(model))
    else:
        successes = set(use_perceptron(model) if isinstance(model, Perceptron) else use_classifier(model))
    pickle.loads(pickle.dumps(model))
    return successes


def check_answers(model, rows, classes):
    assert set(model.predict(rows).tolist()) <= set(classes.tolist())
    assert np.isfinite(model.decision_function(rows)).all()
    if hasattr(model, "predict_proba"):
        with suppress(ValueError):  # It may have no calibration.
            assert np.isfinite(model.predict_proba(rows)).all()


def use_tagger(model):
    sentences = SENTENCE, [{model._fit.model.word_key or "a": "b", "n": 2.0}] * 3
    for sentence in sentences:
        with suppress(TypeError):  # It takes only one kind of token.
            assert {tag for _, tag in model.tag(sentence)} <= set(model.tags)
            yield "predict"
    for tag in model.tags:
        assert all(weight < np.inf for _, weight in model.top_features(tag, 100) + model.top_transitions(tag))
    model.max_iter = 2
    with suppress(TypeError):
        model.fit([[{model.word_key: "b"}] * 3 if model.word_key else SENTENCE], [TAGS])
        yield "fit"


def use_table(model):
    names = model.columns
    rows = np.eye(3) if names is None else {name: CELLS.get(name, ["1", "2", ""]) for name in names}
    with suppress(ValueError):
        check_answers(model, rows, model.classes)
        yield "predict"
    with suppress(ValueError):  # A kernel has no weights.
        assert np.isfinite([*model.weights(model.spellings[0]).values()]).all()


def use_perceptron(model):
    rows, y = np.resize(X, (12, len(model.w))), np.resize(model.classes, 12)
    model.max_epochs = 2
    with suppress(ValueError):
        check_answers(model, rows, model.classes)
        yield "predict"
    for part in slice(None), slice(1):
        with suppress(ValueError):
            model.fit(rows[part], y[part])
            yield "fit"
    assert np.isfinite(weights_of(model)).all()


def use_classifier(model):
    width, classes, linear = model.n_features_in_, model.classes_, hasattr(model, "partial_fit")
    # A sparse model can claim any width.
    rows, y = np.resize(X, (12, width)) if width < 100 else spread_out(width), np.resize(classes, 12)
    if hasattr(model, "feature_names_in_"):
        rows = pd.DataFrame(rows, columns=pd.Index(model.feature_names_in_, object))
    model.max_iter = 2
    for train in [model.partial_fit, model.fit] if linear else [model.fit]:
        with suppress(ValueError):
            check_answers(model, rows, classes)
            yield "predict"
        for part in [slice(None), slice(1)] if linear else [slice(None)]:
            with suppress(ValueError):
                train(rows[part], y[part])
                yield train.__name__
        weights = model.sparsify().coef_.data if linear else model.dual_coef_
        assert np.isfinite(weights).all() and np.isfinite(model.intercept_).all()


def load_or_refuse(path, peak_bytes, per_byte=50):
    """The model, or None if the file was refused by name."""
    found = [None]

    def attempt():
        try:
            found[0] = load(path)
        except ValueError as error:
            assert str(error).startswith(str(path)) and not isinstance(error.__cause__, MemoryError)

    assert peak_bytes(attempt) < MOST_BYTES + per_byte * path.stat().st_size
    return found[0]


@pytest.mark.filterwarnings("ignore")
def test_any_damage(whole, path, peak_bytes):
    accidents = [cut_short, change_bytes]
    edits = [change_member_bytes, change_array, claim_another_size, *[change_header_value] * 3]
    original = modelfile.read(path)

    @seeded
    @examples(55)
    @given(st.integers(0, 2**64))
    def check(seed):
        rng = np.random.default_rng([SEED, seed])

        def pick(values):
            return values[rng.integers(len(values))]

        damage = pick(accidents + edits)
        start = change_header_value(whole, pick) if damage in edits and pick(range(4)) == 0 else whole
        path.write_bytes(damage(start, pick))
        if (model := load_or_refuse(path, peak_bytes)) is not None:
            if damage in accidents:  # The checksums let through only what does not matter.
                np.testing.assert_equal(modelfile.read(path), original)
            use(model)

    check()


OVERSIZED = {
    "compressed zeros": lambda m: zipped({**m, "array_0.npy": as_npy(np.zeros(2**22))}, zipfile.ZIP_DEFLATED),
    "compressed zeros, said to be few": lambda m: zipped(
        {**m, "array_0.npy": bytes(2**23)}, zipfile.ZIP_BZIP2
    ).replace(struct.pack("<I", 2**23), struct.pack("<I", 9)),
    "deep nesting": lambda m: zipped(with_header(m, "[" * 100_000)),
    "a long number": lambda m: zipped(with_header(m, "9" * 1_000_000)),
    "one array many times": lambda m: zipped(
        with_header({**m, "array_0.npy": as_npy(np.zeros(2**15))}, json.dumps([{"$array": "array_0"}] * 9999))
    ),
    "a long array header": lambda m: zipped({**m, "array_0.npy": b"\x93NUMPY\2\0\xff\xff\xff\x7f"}),
}


@pytest.mark.parametrize("inflate", OVERSIZED)
def test_a_file_that_would_swell_is_refused(path, peak_bytes, inflate):
    MODELS["Perceptron"]().save(path)
    path.write_bytes(OVERSIZED[inflate](unzipped(path.read_bytes())))
    assert load_or_refuse(path, peak_bytes) is None


@pytest.mark.parametrize(("group", "name"), [("clock", "span"), ("calibration", "early_error")])
def test_a_counter_that_would_give_nan_is_refused(path, peak_bytes, group, name):
    MODELS["wide stream"]().save(path)
    _, kind, state = modelfile.read(path)
    state["training"]["weights"]["scalars"][group][name] = 1e308
    modelfile.write(path, kind, state)
    assert load_or_refuse(path, peak_bytes) is None


def test_a_large_foreign_file_is_not_read(path, peak_bytes):
    with path.open("wb") as file:
        file.truncate(2**28)
    assert load_or_refuse(path, peak_bytes, per_byte=0) is None


@pytest.mark.filterwarnings("ignore:values that have no weight")
def test_an_undamaged_file_loads_and_is_usable(whole, path, peak_bytes):
    model = load_or_refuse(path, peak_bytes)
    assert use(model) >= ({"predict"} if hasattr(model, "spellings") else {"predict", "fit"})
