"""The public data sets. `splits(name, folder)` gives any of `TWELVE`, or "fashion-mnist", unscaled."""

import gzip
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# The default is where Debian's dataset-fashion-mnist puts it.
FASHION_MNIST = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
TABLES = {  # file, label column
    "sonar": ("sonar.csv", -1),
    "banknote": ("banknote.csv", -1),
    "ionosphere": ("ionosphere.csv", -1),
    "spambase": ("spambase.data", -1),
    "letter": ("letter-recognition.data", 0),
}
BUNDLED = {
    "digits": datasets.load_digits,
    "breast cancer": datasets.load_breast_cancer,
    "wine": datasets.load_wine,
    "iris": datasets.load_iris,
}
TWELVE = [*TABLES, *BUNDLED, "a9a", "sms", "ewt"]
SEPARABLE = {
    "1 2 3 | 4": ([[1], [2], [3], [4]], [0, 0, 0, 1]),
    "NAND": ([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 1, 1, 0]),
    "-1 | 0 | 1": ([[-1], [0], [1]], [0, 1, 2]),
}
# What the plain loop gives on sonar with r=0.1 and k=0.001: its passes, and then w[0] and b.
SONAR_PASSES, SONAR_ANSWER = 275_900, (38.58993000048713, -21.90000000000004)


class Split(NamedTuple):
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray


def splits(name, folder):
    """The published split of a set that has one; otherwise five stratified 70/30 splits."""
    published = {"a9a": a9a, "ewt": ewt, "banking77": banking77, "fashion-mnist": lambda _: fashion_mnist()}
    if name in published:
        return [published[name](folder)]
    if name in ("sms", "movies"):
        return list(map(_as_tfidf, five_splits(*{"sms": sms, "movies": movies}[name](folder))))
    return five_splits(*table(name, folder))


def five_splits(X, y):
    parts = (train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed) for seed in range(5))
    return [Split(train, y_train, test, y_test) for train, test, y_train, y_test in parts]


def _as_tfidf(split):
    features = TfidfVectorizer()
    X = features.fit_transform(split.X)
    X.sort_indices()
    return split._replace(X=X, X_test=features.transform(split.X_test))


def behind_scaler(make, X):
    """A peer, after the `StandardScaler` that it needs on a dense table."""
    return make_pipeline(StandardScaler(), make()) if isinstance(X, np.ndarray) else make()


def keel(folder, group):
    """The name and splits of each table in "raw" or "rare". Text columns become 0/1; nothing is scaled."""
    paths = sorted(Path(folder, group).glob("*.csv"))
    if not paths:
        raise FileNotFoundError(f"{Path(folder, group)} has no tables")
    for path in paths:
        frame = pd.read_csv(path, header=None, skipinitialspace=True)
        y = frame.pop(frame.columns[-1]).astype(str).str.strip().to_numpy(str)
        yield path.stem, five_splits(np.ascontiguousarray(pd.get_dummies(frame), float), y)


def rare_spam(folder):
    X, y = table("spambase", folder)
    ham, spam = np.flatnonzero(y == "0"), np.flatnonzero(y == "1")
    kept = np.r_[ham, np.random.default_rng(0).choice(spam, round(len(ham) / 49), replace=False)]
    return five_splits(X[kept], y[kept])


def movies(folder):
    frame = pd.read_csv(Path(folder, "text", "movie-reviews.csv"))
    return frame.drop(columns="label").iloc[:, 0].tolist(), frame["label"].to_numpy(str)


def banking77(folder):
    train, test = (pd.read_csv(Path(folder, "text", f"banking77-{part}.csv")) for part in ("train", "test"))
    return _as_tfidf(Split(train.text, train.category.to_numpy(str), test.text, test.category.to_numpy(str)))


def table(name, folder):
    """A whole table as it is published: `X` unscaled, `y` in the file's own labels."""
    if name in BUNDLED:
        X, y = BUNDLED[name](return_X_y=True)
        return np.ascontiguousarray(X), y
    if name == "penguins":
        frame = pd.read_csv(Path(folder, "tables", "penguins.csv")).dropna(subset="body_mass_g")
        return np.ascontiguousarray(frame.select_dtypes("number"), float), frame["species"].to_numpy(str)
    file, label = TABLES[name]
    cells = np.loadtxt(Path(folder, "tables", file), delimiter=",", dtype=str)
    return np.delete(cells, label, axis=1).astype(float, order="C"), np.array(cells[:, label].tolist())


def sonar(folder):
    """Unscaled, with mines as 1."""
    X, y = table("sonar", folder)
    return X, (y == "M").astype(int)


def sms(folder):
    lines = Path(folder, "text", "SMSSpamCollection").read_text("utf-8").rstrip("\n").split("\n")
    labels, messages = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return list(messages), np.array(labels)


def a9a(folder):
    files = [Path(folder, "svmlight", name) for name in ("a9a", "a9a.t")]
    X, y, X_test, y_test = datasets.load_svmlight_files(files, zero_based=False)
    return Split(_int32_indices(X), y.astype(int), _int32_indices(X_test), y_test.astype(int))


@cache
def ewt(folder):
    """Part-of-speech tags of the English Web Treebank: train on its dev file, test on its test file."""
    train, test = (
        _tagged_words(Path(folder, "text", f"en_ewt-ud-{part}.conllu")) for part in ("dev", "test")
    )
    features = DictVectorizer().fit(train[0])
    X, X_test = (_int32_indices(features.transform(words)) for words, _ in (train, test))
    return Split(X, train[1], X_test, test[1])


def fashion_mnist():
    """Pixels scaled to 0..1, in float64."""

    def read(name, header):
        return np.frombuffer(gzip.decompress((FASHION_MNIST / name).read_bytes()), np.uint8, offset=header)

    parts = []
    for part in ("train", "t10k"):
        parts.append(read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784) / 255)
        parts.append(read(f"{part}-labels-idx1-ubyte.gz", 8).astype(int))
    return Split(*parts)


def _int32_indices(X):
    """scikit-learn's linear models refuse 64-bit indices."""
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    X.sort_indices()
    return X


def _tagged_words(path):
    features, tags = [], []
    for sentence in path.read_text("utf-8").split("\n\n"):
        lines = (line.split("\t") for line in sentence.split("\n"))
        tokens = [fields for fields in lines if fields[0].isdigit()]  # not comments, ranges or empty nodes
        words = ["<start>", *(fields[1] for fields in tokens), "<end>"]
        features += [_word_features(*words[i : i + 3]) for i in range(len(tokens))]
        tags += [fields[3] for fields in tokens]
    return features, np.array(tags)


def _word_features(before, word, after):
    lower = word.lower()
    return {
        "word": lower,
        "before": before.lower(),
        "after": after.lower(),
        **{f"prefix{n}": lower[:n] for n in (1, 2)},
        **{f"suffix{n}": lower[-n:] for n in (1, 2, 3)},
        "shape": "digit" if word[0].isdigit() else "capital" if word[0].isupper() else "plain",
    }
