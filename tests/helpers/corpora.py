"""Made-up sentences for the tagger."""

import numpy as np

STEMS = [
    "cat",
    "Dog",
    "McCoy",
    "R2-D2",
    "1,000",
    "é",
    "e\u0301t",
    "İz",
    "ΟΔΟΣ",
    "ǅa",
    "東京",
    "すしロー",
    "कि",
    "🙂",
]
STEMS += ["", " ", "\0", "a|b", "\ud800", "\U0010ffff", "ß", "x" * 300]


def sentences(count, n_tags, seed=0, longest=9):
    """A word's ending mostly gives its tag. Some sentences are empty."""
    rng = np.random.default_rng(seed)
    codes = [rng.integers(n_tags, size=rng.integers(longest + 1)) for _ in range(count)]
    codes[0] = np.arange(n_tags)

    def word(code):
        return STEMS[rng.integers(len(STEMS))] + (f"q{code}" if rng.random() < 0.8 else "")

    return [[word(code) for code in row] for row in codes], [[f"T{code}" for code in row] for row in codes]


def with_entities(count, letters="BIIB", seed=0):
    """`letters` are for an entity's first, inner and last tokens, and for one that stands alone."""
    rng, words, tags = np.random.default_rng(seed), [], []
    for _ in range(count):
        row = []
        for kind, length in rng.integers([0, 1], [6, 4], (4, 2)):
            spelled = letters[3] if length == 1 else letters[0] + letters[1] * (length - 2) + letters[2]
            row += [f"{letter}-{('LOC', 'PER')[kind]}" for letter in spelled] if kind < 2 else ["O"] * length
        tags.append(row)
        words.append([f"{tag[2:] if rng.random() < 0.7 else ''}w{rng.integers(5)}" for tag in row])
    return words, tags


def as_dicts(words):
    """With every kind of value that python-crfsuite takes."""

    def token(word, position):
        return {
            "word": word,
            "long": len(word) > 4,
            "length": len(word),
            "share": -1 / (position + 3),
            "end": {"two": word[-2:], "sizes": {"half": np.float32(len(word) / 2)}},
            "letters": [*word[:2]],
            "set": {word[-1:], "é", "z"},
        }

    return [[token(word, position) for position, word in enumerate(row)] for row in words]
