"""The flags of `train`, `predict` and `explain`. A flag's `dest` is the option's name in Python."""

from __future__ import annotations

import argparse
import codecs
import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from cperceptron._kernel.options import KERNELS, KernelOptions
from cperceptron._linear.options import Options

_FILE = (
    "a CSV, Excel, Parquet, Feather, JSON Lines, ARFF, svmlight, CoNLL-U or column file; - for standard input"
)
_FORMATS = ["csv", "excel", "parquet", "feather", "jsonl", "arff", "svmlight"]  # --help loads no reader
_FORMATS += ["conllu", "columns"]  # for taggers
# Other flags are spelled as their `dest`.
_FLAGS = {"random_state": "seed", "n_jobs": "jobs", "fit_intercept": "intercept", "classes": "class"}
# Quoted text comes first, so that backticks in a user's cell are left alone.
_OPTION = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\])*\1|`(?P<name>\w+)(?:=(?P<value>[^`]+))?`""")

T = TypeVar("T")


def collect(kind: type[T], args: argparse.Namespace) -> T:
    """Options, each from the flag that has its name as `dest`."""
    with naming_options():
        return kind(**{name: getattr(args, name) for name in inspect.signature(kind).parameters})


@contextmanager
def naming_options() -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # a check's message begins with the option's name
        raise ValueError(re.sub(r"^\w+", r"`\g<0>`", str(error))) from None


def with_flags(message: str, args: argparse.Namespace) -> str:
    """Rewrites the options in a message: `skip_rows` as --skip-rows, `header=False` as --no-header."""

    def flag(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name not in vars(args):
            return match[0]
        word = _FLAGS.get(name, name).replace("_", "-")
        if value in (None, "True", "False"):
            return f"--no-{word}" if value == "False" else f"--{word}"
        return f"--{word} " + value.strip("'")

    return _OPTION.sub(flag, message)


def add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=_FILE)
    add("--model", required=True, help="where to save the model")
    add("--label", metavar="COLUMN", help="the label's name, or its number from 1 (default: the last column)")
    add("--words", metavar="COLUMN", help="train a tagger, on the words in this column")
    test = parser.add_mutually_exclusive_group().add_argument
    test("--test", metavar="FILE", help="report the accuracy on this file")
    test("--holdout", metavar="SHARE", type=_share, help="keep this share of the rows to test on, as in 0.3")
    add("--json", action="store_true", help="print the summary as JSON")
    add("--plot", metavar="FILE", help="draw the training curve and the report (.png, .svg or .pdf)")

    add = parser.add_argument_group("columns (each flag may be repeated)").add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--ignore", metavar="COLUMN", help="leave this column out", **many)
    add("--text", metavar="COLUMN", help="read this column as text, even if it holds numbers", **many)
    add("--missing", metavar="WORD", help="also read this word or number as a missing value", **many)
    add("--day-first", action=argparse.BooleanOptionalAction, help="whether 01/02/2024 is in February")
    _add_reading(parser)

    training = parser.add_argument_group("training")

    def option(flag: str, dest: str, help: str, **how: Any) -> None:
        with_kernel = getattr(KernelOptions(), dest, None)
        default = None if dest == "kernel" else getattr(Options(), dest, with_kernel)
        differs = "" if with_kernel in (None, default) else f", or {with_kernel} with --kernel"
        shown = "" if default is None or "action" in how else f" (default: {default}{differs})"
        training.add_argument(flag, dest=dest, default=default, help=help + shown, **how)

    number: dict[str, Any] = {"type": float, "metavar": "X"}
    count: dict[str, Any] = {"type": int, "metavar": "N"}
    option("--kernel", "kernel", "learn a curved boundary with this kernel", choices=KERNELS)
    option("--gamma", "gamma", "how much a kernel bends, 'scale' or 'auto'", type=_gamma, metavar="X")
    option("--degree", "degree", "the degree of --kernel poly", **count)
    option("--coef0", "coef0", "the constant of --kernel poly", **number)
    option("--max-support", "max_support", "the most rows that a kernel model may keep", **count)
    option("--max-iter", "max_iter", "the most epochs to run", **count)
    option("--eta0", "eta0", "the learning rate", **number)
    option("--margin", "margin", "update unless a row is right by this margin; 0 is classic", **number)
    option("--tol", "tol", "the least progress that counts, 'auto' or 'none'", type=_tolerance, metavar="X")
    option("--n-iter-no-change", "n_iter_no_change", "epochs to wait for progress", type=_wait, metavar="N")
    option("--early-stopping", "early_stopping", "judge progress on rows set aside", action="store_true")
    option("--validation-fraction", "validation_fraction", "the share set aside for that", **number)
    option("--no-scale", "scale", "do not scale the features while training", action="store_false")
    option("--penalty", "penalty", "shrink the weights", choices=["l2", "l1", "elasticnet"])
    option("--alpha", "alpha", "the strength of the penalty", **number)
    option("--l1-ratio", "l1_ratio", "the share of elasticnet that is L1", **number)
    option("--multiclass", "multiclass", "one joint model, or one a class", choices=["joint", "ovr"])
    option("--keep", "keep", "which weights to keep", choices=["auto", "average", "last", "best"])
    option("--class-weight", "class_weight", "give every class the same weight", choices=["balanced"])
    option("--no-shuffle", "shuffle", "visit the rows in the file's order", action="store_false")
    option("--no-intercept", "fit_intercept", "learn no intercept", action="store_false")
    option("--seed", "random_state", "the seed of the shuffle and the holdout", **count)
    option("--jobs", "n_jobs", "threads to use (default: all cores)", **count)


def add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model from `cperceptron train`")
    add("file", metavar="FILE", help=_FILE)
    add("--out", metavar="FILE", default="-", help="where to write the result (default: standard output)")
    add("--scores", action="store_true", help="add each row's scores")
    add("--probabilities", action="store_true", help="add each class's probability")
    add("--copy", metavar="COLUMN", action="append", default=[], help="carry this column into the output")
    add("--missing", metavar="WORD", action="append", default=[], help="one more word for a missing value")
    add = parser.add_argument_group("for a tagger (worked out from the file unless given)").add_argument
    add("--words", metavar="COLUMN", help="the column of words")
    add("--label", metavar="COLUMN", help="the column to write the tags to")
    _add_reading(parser)


def add_explain(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model from `cperceptron train`")
    add("--top", metavar="N", type=_top, default=10, help="features for each kind of column (default: 10)")
    add("--class", dest="classes", metavar="LABEL", action="append", default=[], help="only this class")
    add("--json", action="store_true", help="print the weights as JSON")
    add("--plot", metavar="FILE", help="draw the weights (.png, .svg or .pdf)")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading (worked out from the file unless given)").add_argument
    add("--format", choices=_FORMATS, help="csv stands for any separator")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")
    add("--separator", metavar="CHAR", type=_separator, help="one character, or 'tab' or 'space'")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", type=_encoding, help="such as cp1252 or utf-16")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip-rows", metavar="N", type=_row_count, help="rows to skip above the table")
    add("--no-quotes", dest="quotes", action="store_false", help='read " as an ordinary character')


def _share(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a share between 0 and 1, such as 0.3, not {text!r}")


def _wait(text: str) -> int | str:
    try:
        return "auto" if text.lower() == "auto" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a whole number or 'auto', not {text!r}") from None


def _tolerance(text: str) -> float | str | None:
    words = {"none": None, "auto": "auto"}
    try:
        return words[text.lower()] if text.lower() in words else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number, 'auto' or 'none', not {text!r}") from None


def _gamma(text: str) -> float | str:
    try:
        return text if text in ("scale", "auto") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number, 'scale' or 'auto', not {text!r}") from None


def _row_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a number of rows, not {text!r}")
    return int(text)


def _top(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a number from 1, not {text!r}")
    return int(text)


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(separator) != 1:
        raise argparse.ArgumentTypeError(f"expected one character, 'tab' or 'space', not {text!r}")
    return separator


def _encoding(text: str) -> str:
    try:
        return codecs.lookup(text).name
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {text!r}") from None
