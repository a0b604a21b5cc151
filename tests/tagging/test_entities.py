import re

import corpora
import pytest

from cperceptron import Tagger
from cperceptron.tagging import schemes


def is_possible(tags, letters):
    first, inside, last, alone = letters
    entity = rf"{alone}-\w+ |{first}-(\w+) (?:{inside}-\1 )*{last}-\1 "
    return bool(re.fullmatch(rf"(?:O |{entity})*", "".join(f"{tag} " for tag in tags)))


@pytest.mark.parametrize("letters", ["BIIB", "BIES", "BILU", "BMES"])
def test_no_sequence_is_impossible(letters):
    words, tags = corpora.with_entities(60, letters)
    telling = [[tag.lower() for tag in row] for row in tags]  # Each word then pulls hard towards one tag.
    backwards = [row[::-1] for row in telling] + [[word] for word in telling[0]] + words
    assert all(is_possible(row, letters) for row in Tagger().fit(telling, tags).predict(backwards))
    free = Tagger().fit(telling, telling).predict(backwards)
    assert not all(is_possible(map(str.upper, row), letters) for row in free)
    assert Tagger().fit(telling, tags).predict(telling) == tags


def test_a_stray_inside_tag_in_training_begins_an_entity():
    words = [["a", "b", "c"], [], ["d", "e"], ["f", "g"]]
    tags = [["B-X", "I-X", "B-X"], [], ["O", "I-Y"], ["B-X", "O"]]
    assert Tagger().fit(words, tags).predict(words) == [tags[0], [], ["O", "B-Y"], tags[3]]
    assert tags[2] == ["O", "I-Y"]


@pytest.mark.parametrize(
    "tags",
    [
        [["I-X", "I-X", "B-X"], ["O", "I-X", "O"]],  # IOB1, where B only separates two entities
        [["I-X", "I-X", "O"], ["O", "I-Y", "O"]],
        [["E", "I", "I"], ["I", "E", "E"]],  # letters that mean something else
        [["M", "B", "S"], ["B", "B", "M"]],
    ],
)
def test_other_tags_are_learned_as_they_are(tags):
    words = [[*"abc"], [*"def"]]
    assert Tagger().fit(words, tags).predict(words) == tags


def test_bare_letters_are_a_scheme_too():
    tagger = Tagger().fit([[*"abc"], [*"cab"]], [[*"BIO"], [*"OBI"]])
    assert tagger.predict([["b"]]) != [["I"]] and "I" not in dict(tagger.top_transitions("O"))


def test_one_token_gets_a_tag_though_no_training_entity_was_so_short():
    assert Tagger().fit([["a", "b"]], [["B-X", "E-X"]]).predict([["a"]]) == [["S-X"]]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-A I-A O B-A B-A", [(0, 2, "-A"), (3, 4, "-A"), (4, 5, "-A")]),
        ("I-A I-B I-B O I-B", [(0, 1, "-A"), (1, 3, "-B"), (4, 5, "-B")]),
        ("S-A B-A E-A E-A NOUN", [(0, 1, "-A"), (1, 3, "-A"), (3, 4, "-A")]),
        ("B_a-b I_a-b", [(0, 2, "_a-b")]),
    ],
)
def test_reading_entities(tags, expected):
    assert schemes.entities(tags.split()) == expected


def test_entity_scores():
    words, found = [[*"abcdef"]], [["B-PER", "I-PER", "O", "B-LOC", "O", "B-LOC"]]
    right = [["B-PER", "O", "B-ORG", "B-LOC", "O", "B-PER"]]
    scores = Tagger().fit(words, found).entity_scores(words, right)
    assert scores == {
        "precision": 1 / 3,
        "recall": 1 / 4,
        "f1": 2 / 7,
        "count": 4,
        "types": {
            "LOC": {"precision": 0.5, "recall": 1, "f1": 2 / 3, "count": 1},
            "ORG": {"precision": 0, "recall": 0, "f1": 0, "count": 1},
            "PER": {"precision": 0, "recall": 0, "f1": 0, "count": 2},
        },
    }
