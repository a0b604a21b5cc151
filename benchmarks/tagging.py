"""The tagger beside python-crfsuite and NLTK, from lists of strings: each side pays for its own features."""

import operator
import random
import re
import sys
import tempfile
import unicodedata
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import pycrfsuite
from nltk.tag.perceptron import PerceptronTagger

from cperceptron import Tagger
from cperceptron.tagging import schemes

from . import harness, report
from .report import duration

# The training file and its tag's column, the same for the test file, and the score to reach.
TASKS = {
    "universal tags": (("ewt-train.tsv", 1), ("en_ewt-ud-test.conllu", 3), 95.1),
    "Penn tags": (("ewt-train.tsv", 2), ("en_ewt-ud-test.conllu", 4), 94.7),
    "entities": (("ewt-entities-dev.tsv", 1), ("ewt-entities-test.tsv", 1), 55.0),
}
SPEEDUPS = {"train": (10, 30), "tag in bulk": (10, 25), "tag one by one": (10, 25)}  # over CRFsuite and NLTK


def run(args):
    print("- Taggers: " + ", ".join(f"{name} {version(name)}" for name in ("python-crfsuite", "nltk")))
    with tempfile.TemporaryDirectory() as folder:
        for task, (train, test, reach) in TASKS.items():
            for tokens in ("strings", "dicts"):
                if report.wanted(args, name := f"{task}, {tokens}"):
                    data = [_read(Path(args.data, "text", file), column) for file, column in (train, test)]
                    sides = [Ours(folder), CRFsuite(folder, _feature_lists), NLTK()]
                    if tokens == "dicts":  # made off the clock, and given to both
                        data = [([_feature_dicts(words) for words in part], tags) for part, tags in data]
                        sides = [Ours(folder), CRFsuite(folder, lambda sentence: sentence)]
                    _compare(args, name, sides, *data, reach if tokens == "strings" else None)


def _compare(args, name, sides, train, test, reach):
    """Without a score to reach, there are no targets."""
    (ours, *peers), (sentences, right) = sides, test
    columns = ["Measure", *(side.name for side in sides), *(f"Over {peer.name}" for peer in peers), "Target"]
    table = report.Table(args, "tagging", f"Tagging: {name}", columns)
    jobs = {
        "train": lambda side: side.train(*train),
        "tag in bulk": lambda side: side.in_bulk(sentences),
        "tag one by one": lambda side: side.one_by_one(sentences),
    }

    def add(measure, cells, speedups, misses, **record):
        ratios = [report.ratio(speedup) for speedup in speedups] or [""] * len(peers)
        verdict = report.verdict(misses) if reach else ""
        table.add(measure, *cells, *ratios, verdict, name=name, measure=measure, speedups=speedups, **record)

    for job, call in jobs.items():
        timings = harness.race({side: lambda s=side, c=call: c(s) for side in sides}, args.repeats, least=1)
        speedups = [timings[ours].speedup_over(timings[peer]) for peer in peers]
        misses = [f"{x}x" for x, speedup in zip(SPEEDUPS[job], speedups, strict=False) if speedup[0] < x]
        seconds = [timings[side].seconds for side in sides]
        add(job, map(duration, seconds), speedups, misses, seconds=seconds)

    found = [side.in_bulk(sentences) for side in sides]
    if schemes.marks_entities(chain.from_iterable(right)):
        measure, scores = "F1", [100 * schemes.entity_scores(right, tags)["f1"] for tags in found]
    else:
        measure, scores = "accuracy", [100 * _accuracy(right, tags) for tags in found]
    misses = [str(reach)] if reach and scores[0] < reach else []
    add(measure, [f"{score:.2f}" for score in scores], [], misses, scores=scores)
    sizes = [side.file_size() for side in sides]
    add("model file", map(report.megabytes, sizes), [], ["CRFsuite's"] * (sizes[0] > sizes[1]), sizes=sizes)
    alone = [[tag for _, tag in pairs] for pairs in ours.one_by_one(sentences)]
    report.checked(args, name, ["tag and predict differ"] * (alone != found[0]))


class Ours:
    name = "cperceptron"

    def __init__(self, folder):
        self.path = Path(folder, "model.npz")

    def train(self, sentences, tags):
        self.tagger = Tagger().fit(sentences, tags)

    def in_bulk(self, sentences):
        return self._cold().predict(sentences)

    def one_by_one(self, sentences):
        tagger = self._cold()
        return [tagger.tag(words) for words in sentences]

    def file_size(self):
        self.tagger.save(self.path)
        return self.path.stat().st_size

    def _cold(self):
        """Without the words that it has cached, since a repeated text would flatter it."""
        vars(self.tagger._fit.model).pop("extractor", None)
        return self.tagger


class CRFsuite:
    name = "CRFsuite"

    def __init__(self, folder, features):
        self.path, self.features, self.tagger = Path(folder, "model.crfsuite"), features, None

    def train(self, sentences, tags):
        _word.cache_clear()
        trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
        for sentence, row in zip(sentences, tags, strict=True):
            trainer.append(self.features(sentence), row)
        trainer.train(str(self.path))
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(str(self.path))

    def in_bulk(self, sentences):
        _word.cache_clear()
        return [self.tagger.tag(self.features(sentence)) for sentence in sentences]

    one_by_one = in_bulk

    def file_size(self):
        return self.path.stat().st_size


class NLTK:
    name = "NLTK"

    def train(self, sentences, tags):
        random.seed(0)
        self.tagger = PerceptronTagger(load=False)
        self.tagger.train(
            [list(zip(*pair, strict=True)) for pair in zip(sentences, tags, strict=True)], nr_iter=5
        )

    def in_bulk(self, sentences):
        return [[tag for _, tag in pairs] for pairs in self.tagger.tag_sents(sentences)]

    def one_by_one(self, sentences):
        return [self.tagger.tag(words) for words in sentences]

    def file_size(self):
        return None


@cache
def _word(word):
    """The features of a word alone, cached as the tagger caches them; and what its neighbours use."""
    lower, symbols = word.lower(), {"Lu": "X", "Ll": "x", "Nd": "d"}
    shape = re.sub(r"(.)\1+", r"\1", "".join(symbols.get(unicodedata.category(c), c) for c in word))
    own = ["b=", f"f={word}", f"l={lower}", f"h={shape}"]
    own += [f"p{n}={lower[:n]}" for n in range(1, 5)] + [f"s{n}={lower[-n:]}" for n in range(1, 6)]
    return own, lower, shape, lower[-3:]


def _feature_lists(words):
    """The tagger's built-in features, made in Python, under short names that keep CRFsuite's file small."""
    edge = [(None, "<>", "<>", "<>")] * 2
    padded, result = edge + [_word(word) for word in words] + edge, []
    for i in range(len(words)):
        far_left, left, (own, lower, shape, _), right, far_right = padded[i : i + 5]
        result.append([
            *own, f"l-2={far_left[1]}", f"l-1={left[1]}", f"l+1={right[1]}", f"l+2={far_right[1]}",
            f"s-1={left[3]}", f"s+1={right[3]}", f"h-1={left[2]}", f"h+1={right[2]}",
            f"ll-={left[1]}|{lower}", f"ll+={lower}|{right[1]}",
            f"lh-={left[1]}|{shape}", f"lh+={lower}|{right[2]}",
        ])  # fmt: skip
    return result


def _feature_dicts(words):
    """The keys are shared, as those of a dict written in a feature function are."""
    tokens = [[feature.split("=", 1) for feature in token] for token in _feature_lists(words)]
    return [{sys.intern(key): value for key, value in token} for token in tokens]


def _accuracy(right, found):
    return sum(map(operator.eq, chain.from_iterable(right), chain.from_iterable(found))) / sum(
        map(len, right)
    )


def _read(path, column):
    conllu, sentences, tags = path.suffix == ".conllu", [], []
    for block in path.read_text("utf-8").strip("\n").split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        rows = [row for row in rows if row[0].isdigit() or not conllu]  # not comments, ranges or empty nodes
        sentences.append([row[conllu] for row in rows])
        tags.append([row[column] for row in rows])
    return sentences, tags
