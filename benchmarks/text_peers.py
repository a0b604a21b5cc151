"""Other text classifiers, each from a CSV file of `text` and `label` to a saved model.

    python text_peers.py PEER SETTINGS TRAINING_FILE FOLDER [TEST_FILE]

SETTINGS is JSON. With a test file it prints the accuracy. Each peer imports only what it needs.
"""

import csv
import json
import os
import pickle
import re
import sys
from pathlib import Path


def linear_svc(settings, training, folder, test):
    import pandas
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    table = pandas.read_csv(training, keep_default_na=False)
    vectoriser = TfidfVectorizer(ngram_range=(1, settings["ngrams"]), sublinear_tf=True)
    model = make_pipeline(vectoriser, LinearSVC()).fit(table.text, table.label)
    (folder / "peer.model").write_bytes(pickle.dumps(model))
    if test:
        table = pandas.read_csv(test, keep_default_na=False)
        return model.score(table.text, table.label)


def fast_text(settings, training, folder, test):
    import fasttext

    def converted(path):
        lines = (f"__label__{label} {words}\n" for label, words in _rows(path))
        return _write(folder / "peer.txt", lines)

    threads = int(os.environ["OMP_NUM_THREADS"])
    model = fasttext.train_supervised(converted(training), thread=threads, verbose=0, **settings)
    model.save_model(str(folder / "peer.model"))
    if test:
        return model.test(converted(test))[1]


def vowpal_wabbit(settings, training, folder, test):
    from vowpalwabbit import Workspace

    def converted(path):
        escape = str.maketrans(":|", ";/")
        lines = (f"{classes.get(label, 1)} | {words.translate(escape)}\n" for label, words in _rows(path))
        return _write(folder / "peer.txt", lines)

    classes = {label: n for n, label in enumerate(sorted({label for label, _ in _rows(training)}), 1)}
    model, predictions, cache = (str(folder / f"peer.{name}") for name in ("model", "out", "cache"))
    flags = [*settings.split(), "--oaa", str(len(classes)), "-b", "24", "--holdout_off", "-k", "--quiet"]
    Workspace(arg_list=[*flags, "-d", converted(training), "--cache_file", cache, "-f", model]).finish()
    if test:
        Workspace(arg_list=["--quiet", "-t", "-i", model, "-d", converted(test), "-p", predictions]).finish()
        pairs = zip(_rows(test), Path(predictions).read_text().split(), strict=True)
        right = [classes.get(label) == int(predicted) for (label, _), predicted in pairs]
        return sum(right) / len(right)


def _rows(path):
    """Lower case with spaces around punctuation, as fastText's tutorial advises."""
    mark = re.compile(r"[^\w ]")
    with open(path, encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for text, label in rows:
            yield label, mark.sub(lambda found: f" {found[0].strip()} ", text.lower())


def _write(path, lines):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return str(path)


if __name__ == "__main__":
    peer, settings, training, folder, *test = sys.argv[1:]
    run = {"LinearSVC": linear_svc, "fastText": fast_text, "Vowpal Wabbit": vowpal_wabbit}[peer]
    print(json.dumps(run(json.loads(settings), training, Path(folder), test[0] if test else None)))
