"""`train`, `predict` and `explain` for taggers, on CoNLL-U and column files."""

from __future__ import annotations

import argparse
import inspect
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np

from cperceptron import load
from cperceptron._support import checks, modelfile
from cperceptron._support.wording import counted
from cperceptron.cli.arguments import naming_options, with_flags
from cperceptron.cli.explain import print_weights
from cperceptron.cli.outputs import check_output, writing
from cperceptron.cli.summary import STOPS, in_two_columns
from cperceptron.cli.train import check_files
from cperceptron.table.messages import listing, quoted
from cperceptron.table.read import first_bytes, local_copy
from cperceptron.table.read.encoding import encoding_of
from cperceptron.tagging import Tagger, columns, schemes
from cperceptron.tagging.columns import BLANKS, ColumnFile, Layout

_OPTIONS = set(inspect.signature(Tagger).parameters)
_FLAGS = _OPTIONS | {"model", "file", "label", "words", "test", "holdout", "json", "out", "top", "classes"}
_FLAGS |= {"format", "separator", "encoding", "header", "skip_rows"}
_UNIVERSAL = {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"}
_UNIVERSAL |= {"PUNCT", "SCONJ", "SYM", "VERB", "X"}
_UPOS, _XPOS = map(columns.CONLLU_COLUMNS.index, ("UPOS", "XPOS"))
_PACKED = r"(\.gz|\.bz2|\.xz)?$"

Tags = list[list[Any]]


def is_wanted(args: argparse.Namespace) -> bool:
    """Whether the command is about a tagger. A file that cannot be read is left for later code to report."""
    if args.command != "train":
        with suppress(OSError, ValueError):
            if modelfile.read(args.model)[1] == "tagger":
                return True
        for name in "words", "label", "format":
            value = getattr(args, name, None)
            if value in columns.FORMATS if name == "format" else value is not None:
                load(args.model)  # A damaged file is the likelier cause.
                raise ValueError(f"`{name}={value}` is for taggers, and {args.model} is not one")
        return False
    if args.format or args.words is not None:
        if args.words is not None and args.format not in (None, *columns.FORMATS):
            raise ValueError(f"`words` is for CoNLL-U and column files, not for `format={args.format}`")
        return args.format in (None, *columns.FORMATS)
    start = first_bytes(args.file).replace(b"\0", b"").decode(errors="ignore")  # UTF-16 has zeros
    verdict = columns.resembles(start)
    if verdict == "surely" or re.search(rf"(?i)\.conllu?{_PACKED}", args.file):
        return True
    if verdict == "perhaps":
        _note("this is read as a table; if its empty lines end sentences, give `format=columns`", args)
    return False


def run(args: argparse.Namespace, given: set[str]) -> int:
    """`given` names the flags that the user gave. The others' defaults are those for tables."""
    if foreign := given - _FLAGS:
        raise ValueError(f"`{min(foreign)}` is for tables, and does not apply to a tagger")
    if getattr(args, "format", None) not in (None, *columns.FORMATS):
        raise ValueError(f"a tagger reads `format=conllu` or `format=columns`, not {args.format}")
    if args.command == "train":
        _train(
            args, {name: getattr(args, name) for name in given & _OPTIONS if getattr(args, name) != "auto"}
        )
    elif args.command == "predict":
        _predict(args)
    else:
        _explain(args)
    return 0


def _train(args: argparse.Namespace, options: dict[str, Any]) -> None:
    with naming_options():
        tagger = Tagger(**options, verbose=sys.stderr.isatty())
    check_files(args)
    with _opened(args.file, args, args.format) as (file, _):
        layout = _training_layout(file, args)
        data, test = (file.column(layout.words), _right_tags(file, layout.tags)), None
        if args.holdout:
            data, test = _held_out(data, args.holdout, tagger.random_state)
    if args.test:
        with _opened(args.test, args) as (other, _):  # before training, so that a bad file wastes no time
            place = _layout_in(other, layout, set(chain.from_iterable(data[1])))
            test = other.column(place.words), _right_tags(other, place.tags)
    tagger.fit(*data)
    tagger._layout, tagger.verbose = layout, False
    report = {
        "model": args.model,
        "format": file.format,
        "word_column": layout.words + 1,
        "label_column": layout.tags + 1,
        "sentences": len(data[0]),
        "tokens": sum(map(len, data[0])),
        "tags": tagger.tags,
        "epochs": len(tagger.history),
        "stop_reason": tagger.stop_reason,
        "train_accuracy": tagger.score(*data),
        "test": args.test or ("holdout" if test else None),
        **(_scores(tagger, test[1], tagger.predict(test[0])) if test else {}),
    }
    tagger.save(args.model)
    print(json.dumps(report) if args.json else _describe(report, file))


def _predict(args: argparse.Namespace) -> None:
    if args.out != "-":
        check_output(args.out, "--out", [args.model, args.file])
    tagger: Tagger = load(args.model)
    if not tagger._takes_strings():
        raise ValueError(f"{args.model} was trained in Python on features, which a file does not hold")
    with _opened(args.file, args, args.format) as (file, encoding):
        if args.separator is None:
            file.check_separator()
        layout = _layout_in(file, tagger._layout, set(map(str, tagger.tags)), args.words, args.label)
        right = file.column(layout.tags)
        found = [list(map(str, row)) for row in tagger.predict(file.column(layout.words))]
        content = file.filled(layout.tags, found).encode(encoding)
    with writing(args.out) as out:
        out.write(content)
    held = set(chain.from_iterable(right))
    if held and held != {"_"} and not held & BLANKS - set(tagger.tags):
        print(*_score_lines(_scores(tagger, right, found))[:2], sep="\n", file=sys.stderr)


def _explain(args: argparse.Namespace) -> None:
    tagger: Tagger = load(args.model)
    tags = {str(tag): tag for tag in tagger.tags}
    shown = {name: dict(tagger.top_features(tags.get(name, name), args.top)) for name in args.classes or tags}
    print_weights(shown, args.json)


@contextmanager
def _opened(
    name: str, args: argparse.Namespace, format: str | None = None
) -> Iterator[tuple[ColumnFile, str]]:
    """The file and its encoding. A ValueError from within the block gets the file's name."""
    format = format or ("conllu" if re.search(rf"(?i)\.conllu{_PACKED}", name) else None)
    with local_copy(name) as (path, _, guesses):
        encoding = encoding_of(path, args.encoding, guesses)
        text = path.read_bytes().decode(encoding)
        yield ColumnFile(text, format, args.separator, args.header, args.skip_rows), encoding
    for guess in guesses:
        _note(guess, args)


def _training_layout(file: ColumnFile, args: argparse.Namespace) -> Layout:
    if not file.sentences:
        raise ValueError("there are no tokens to learn from")
    if file.width < 2:
        raise ValueError(
            "each line needs a word and a tag, with a tab or a space between; or give `separator`"
        )
    words = file.word_position() if args.words is None else file.position(args.words, "words")
    tags = _UPOS if file.format == "conllu" else file.width - 1
    tags = tags if args.label is None else file.position(args.label, "label")
    return _checked(Layout(file.format, words, tags, words_chosen=args.words is not None))


def _layout_in(
    file: ColumnFile,
    trained: Layout | None,
    known: set[str],
    words: str | None = None,
    label: str | None = None,
) -> Layout:
    """Where another file has its words, and where its tags are or belong. No other data is overwritten."""

    def holds(position: int) -> bool | None:
        """Whether a column holds the tagger's tags; None if it is blank."""
        values = [value for value in chain.from_iterable(file.column(position)) if value not in BLANKS]
        return 10 * sum(value in known for value in values) >= len(values) if values else None

    like = trained if trained and trained.format == file.format else None
    at = like.words if like and like.words_chosen and like.words < file.width else file.word_position()
    at = at if words is None else file.position(words, "words")
    if label is not None:
        return _checked(Layout(file.format, at, file.position(label, "label", spare=1)))
    if file.format == "conllu":
        tags = like.tags if like else _UPOS if known <= _UNIVERSAL else _XPOS
        if holds(tags) is False:
            raise ValueError(f"{file.title(tags)} holds tags of another kind; choose a column with `label`")
        return _checked(Layout(file.format, at, tags))
    places = [
        p for p in [*([like.tags] if like else []), *range(file.width)[::-1]] if p != at and p < file.width
    ]
    wanted = chain((p for p in places if holds(p)), (p for p in places[:1] if holds(p) is None))
    return Layout(file.format, at, next(wanted, file.width))


def _checked(layout: Layout) -> Layout:
    if layout.words == layout.tags:
        raise ValueError(
            f"column {layout.tags + 1} cannot hold both words and tags; give `words` and `label`"
        )
    return layout


def _right_tags(file: ColumnFile, position: int) -> Tags:
    """In CoNLL-U, _ is a value of columns such as FEATS, but a part of speech that is _ is missing."""
    tags = file.column(position)
    if set(chain.from_iterable(tags)) <= BLANKS:
        raise ValueError(f"{file.title(position)} holds no tags")
    missing = BLANKS if file.format == "conllu" and position == _UPOS else {""}
    for line, tag in zip(chain.from_iterable(file.sentences), chain.from_iterable(tags), strict=True):
        if tag in missing:
            advice = "; `skip_rows` skips a title" * (line == file.sentences[0][0])
            raise ValueError(f"line {line + 1:,} has no tag in {file.title(position)}{advice}")
    return tags


def _held_out(
    data: tuple[Tags, Tags], share: float, seed: int | None
) -> tuple[tuple[Tags, Tags], tuple[Tags, Tags]]:
    order, count = (
        checks.seeded("`random_state`", seed).permutation(len(data[0])),
        round(share * len(data[0])),
    )
    if not 0 < count < len(order):
        raise ValueError(f"`holdout={share}` of {counted(len(order), 'sentence')} leaves none on one side")
    kept, held = (
        ([data[0][i] for i in part], [data[1][i] for i in part])
        for part in map(np.sort, (order[count:], order[:count]))
    )
    return kept, held


def _scores(tagger: Tagger, right: Tags, found: Tags) -> dict[str, Any]:
    hits = [a == b for a, b in zip(chain.from_iterable(right), chain.from_iterable(found), strict=True)]
    entities = schemes.entity_scores(right, found) if schemes.marks_entities(tagger.tags) else None
    return {"test_tokens": len(hits), "test_accuracy": sum(hits) / len(hits), "test_entities": entities}


def _score_lines(scores: dict[str, Any]) -> list[str]:
    lines = [f"accuracy: {scores['test_accuracy']:.2%} of {counted(scores['test_tokens'], 'token')}"]
    if entities := scores["test_entities"]:
        for name, of in [("entities", entities), *((quoted(k), v) for k, v in entities["types"].items())]:
            shares = f"precision {of['precision']:.2%}, recall {of['recall']:.2%}, F1 {of['f1']:.2%}"
            lines.append(f"{name}: {shares} ({of['count']:,} to find)")
    return lines


def _describe(report: dict[str, Any], file: ColumnFile) -> str:
    tested = (
        _score_lines(report) if report["test"] else ["not measured on new sentences; use --holdout or --test"]
    )
    return in_two_columns(
        [
            ("Words", file.title(report["word_column"] - 1)),
            ("Label", file.title(report["label_column"] - 1)),
            ("Tokens", f"{report['tokens']:,} trained on, in {counted(report['sentences'], 'sentence')}"),
            ("Tags", f"{len(report['tags']):,}: {listing(report['tags'])}"),
            ("Epochs", f"{report['epochs']:,}, stopped because {STOPS[report['stop_reason']]}"),
            ("Training", f"accuracy: {report['train_accuracy']:.2%}"),
            ("Test", "\n".join(tested)),
            ("Model", report["model"]),
        ]
    )


def _note(text: str, args: argparse.Namespace) -> None:
    print(f"note: {with_flags(text, args)}", file=sys.stderr)
