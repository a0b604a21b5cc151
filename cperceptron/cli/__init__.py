"""The `cperceptron` command. Heavy libraries load only once a subcommand runs."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from cperceptron import __version__
from cperceptron._support.extras import require
from cperceptron.cli import arguments, demo


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _parser(**defaults: object) -> argparse.ArgumentParser:
    parser = _Parser(prog="cperceptron", description="Train perceptrons on tables, and predict with them.")
    parser.add_argument("--version", action="version", version=f"cperceptron {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for name, summary, add_arguments in [
        ("train", "train a model on a table, an svmlight file or tagged sentences", arguments.add_train),
        ("predict", "write a model's prediction for each row of a file", arguments.add_predict),
        ("explain", "list the features that count most for each class", arguments.add_explain),
        ("demo", "check the documented example and run the two classic experiments", demo.add_arguments),
    ]:
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        add_arguments(command)
        command.set_defaults(**defaults)
    return parser


def _given(args: argparse.Namespace, argv: Sequence[str] | None) -> set[str]:
    """The names of the arguments that the user gave, even if with their default value."""
    unset: dict[str, object] = {name: [] for name in vars(args) if name != "command"}
    again = _parser(**unset).parse_args(argv)
    return {name for name in unset if getattr(again, name) != []}


def _run(args: argparse.Namespace, argv: Sequence[str] | None) -> int:
    if args.command == "demo":
        return demo.run(args)
    require("pyarrow", "cli")
    from cperceptron.cli import explain, predict, tagger, train

    if tagger.is_wanted(args):
        return tagger.run(args, _given(args, argv))
    if args.command == "train":
        return train.run(args, _given(args, argv))
    return {"predict": predict.run, "explain": explain.run}[args.command](args)


def _configure_process() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed
    gc.set_threshold(50_000)  # the default searches a tagged file's many small lists again and again
    atexit.register(gc.freeze)  # collecting the libraries' objects at exit takes a tenth of a short run
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Always with a buffer: without one (python -u), a write that is cut short raises nothing.
        how: dict[str, Any] = {"encoding": sys.stdout.encoding, "errors": "backslashreplace"}
        sys.stdout = open(sys.stdout.fileno(), "w", closefd=False, **how)  # noqa: SIM115


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if argv is None:
        _configure_process()
    try:
        status = _run(args, argv)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        _flush_or_discard()
        return 141
    except KeyboardInterrupt:
        message, status = "interrupted", 130
    except Exception as error:
        message, status = f"error: {arguments.with_flags(_describe(error), args)}", 1
    _flush_or_discard()
    print(f"cperceptron {args.command}:", *message.splitlines(), file=sys.stderr)
    return status


def _flush_or_discard() -> None:
    """Output that cannot be written would fail again at exit, with a second message and another status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    expected = isinstance(error, ValueError | OSError | ImportError | ArithmeticError)
    return str(error) if expected else f"{type(error).__name__}: {error}"
