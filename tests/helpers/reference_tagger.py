"""The tagger in plain Python: the definition that the compiled one must match bit for bit."""

import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

F = np.float32
RECENTRE, PIECE = 32, 128


def symbol(character):
    category = unicodedata.category(character)
    if category == "Lo":
        return unicodedata.name(character, "L")[0]
    if category in ("Lu", "Lt"):
        return "X"
    return {"L": "x", "N": "d", "M": ""}.get(category[0], character)


def aspect(words, position, name):
    if not 0 <= position < len(words):
        return "<none>"
    form = unicodedata.normalize("NFC", words[position])
    if name == "shape":
        return "".join(key for key, _ in itertools.groupby("".join(map(symbol, form))))
    if name[-1].isdigit():
        return form.lower()[: int(name[-1])] if name.startswith("prefix") else form.lower()[-int(name[-1]) :]
    return {"form": form, "lower": form.lower()}[name]


def built_in(words, position, template):
    """A tuple, so that it differs from every feature that is given."""
    if template == "bias":
        return (template,)
    parts = [re.fullmatch(r"(\w+)\[?([-+]\d)?\]?", part).groups() for part in template.split("|")]
    return (template, *(aspect(words, position + int(offset or 0), name) for name, offset in parts))


def given(token, prefix=""):
    if not isinstance(token, Mapping):
        return [
            (prefix + name, F(1)) for name in (sorted(token, key=repr) if isinstance(token, set) else token)
        ]
    found = []
    for key, value in token.items():
        if isinstance(value, str):
            found.append((f"{prefix}{key}:{value}", F(1)))
        elif isinstance(value, (dict, list, tuple, set)):
            found += given(value, f"{prefix}{key}:")
        elif value:
            found.append((prefix + key, F(value)))
    return found


def features(sentence, templates, word_key):
    """For each token, its pairs of feature and value."""
    words = sentence if word_key is None else [token[word_key] for token in sentence]
    return [
        [(built_in(words, position, template), F(1)) for template in templates]
        + ([] if isinstance(token, str) else given(token))
        for position, token in enumerate(sentence)
    ]


def emissions(weights, tokens, n_tags):
    scores = np.zeros((len(tokens), n_tags), F)
    for row, token in zip(scores, tokens, strict=True):
        for name, value in token:
            if name in weights:
                row += value * weights[name]
    return scores


def viterbi(scores, transitions, before=-1, ends=True):
    """The last row and column of `transitions` are a sentence's edge."""
    if not len(scores):
        return []
    lattice = [scores[0] + transitions[before, :-1]]
    for t in range(1, len(scores)):
        row = scores[t] + (lattice[-1][:, None] + transitions[:-1, :-1]).max(axis=0)
        lattice.append(row - row.max() if t % RECENTRE == 0 else row)
    path = [int(np.argmax(lattice[-1] + transitions[:-1, -1] if ends else lattice[-1]))]
    for row in lattice[-2::-1]:
        path.append(int(np.argmax(row + transitions[:-1, path[-1]])))
    return path[::-1]


class Reference:
    """`barred` and `factors` are those of entity tags: the impossible transitions, and each tag's cost."""

    def __init__(self, templates=(), word_key=None, margin=1.0, seed=0, barred=False, factors=1.0):
        self.templates, self.word_key, self.margin, self.seed = templates, word_key, margin, seed
        self.barred, self.factors = barred, factors

    def fit(self, sentences, tags, epochs):
        self.tags = sorted({tag for row in tags for tag in row})
        n = len(self.tags)
        tokens = [features(sentence, self.templates, self.word_key) for sentence in sentences]
        self.scales = defaultdict(lambda: F(1))
        for name, value in itertools.chain(*itertools.chain(*tokens)):
            self.scales[name] = max(self.scales[name], abs(value))
        tokens = [[[(name, v / self.scales[name]) for name, v in token] for token in row] for row in tokens]
        squares = 0.0
        for _, value in itertools.chain(*itertools.chain(*tokens)):
            squares += float(value) * float(value)
        self.costs = (np.ones(n) * self.factors * (self.margin * squares / sum(map(len, tokens)))).astype(F)

        self.last, self.sums = defaultdict(lambda: np.zeros(n, F)), defaultdict(lambda: np.zeros(n))
        self.moves = np.where(np.broadcast_to(self.barred, (n + 1, n + 1)), -math.inf, 0).astype(F)
        self.move_sums, self.visits, self.mistakes = np.zeros((n + 1, n + 1)), 0, []
        pieces = [
            (row, [self.tags.index(tag) for tag in right], start)
            for row, right in zip(tokens, tags, strict=True)
            for start in range(0, len(row), PIECE)
        ]
        order, rng = np.arange(len(pieces)), np.random.default_rng(self.seed)
        while len(self.mistakes) < epochs and 0 not in self.mistakes:
            if self.seed is not None:
                rng.shuffle(order)
            self.mistakes.append(sum(self.visit(*pieces[i]) for i in order))
        self.average(self.visits)
        for doublings in range(1, 9):
            if self.mistakes[-1] == 0 and self.predict(sentences) != tags:
                self.average(self.visits * 2**doublings)
        return self

    def visit(self, tokens, right, start):
        before, ends = right[start - 1] if start else -1, start + PIECE >= len(tokens)
        tokens, right = tokens[start : start + PIECE], right[start : start + PIECE]
        scores = emissions(self.last, tokens, len(self.tags))
        scores[range(len(right)), right] -= self.costs[right]
        found = viterbi(scores, self.moves, before, ends)
        wrong = [t for t in range(len(right)) if found[t] != right[t]]
        for path, sign in (right, 1), (found, -1):
            for pair in itertools.pairwise([before, *path, *[-1] * ends]):
                self.moves[pair] += sign
                self.move_sums[pair] += sign * self.visits
        for t in wrong:
            for name, value in tokens[t]:
                for tag, step in (right[t], value), (found[t], -value):
                    self.last[name][tag] += step
                    self.sums[name][tag] += self.visits * float(step)
        self.visits += 1
        return len(wrong)

    def average(self, visits):
        self.transitions = (self.moves - self.move_sums / visits).astype(F)
        self.weights = {
            name: ((row - self.sums[name] * (1 / visits)) * (1 / float(self.scales[name]))).astype(F)
            for name, row in self.last.items()
        }

    def predict(self, sentences):
        tokens = [features(sentence, self.templates, self.word_key) for sentence in sentences]
        paths = [viterbi(emissions(self.weights, row, len(self.tags)), self.transitions) for row in tokens]
        return [[self.tags[number] for number in path] for path in paths]
