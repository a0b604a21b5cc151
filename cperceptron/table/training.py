"""From raw data to a `TableModel` and its report. `cperceptron train` is a thin layer over `run`."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from cperceptron._kernel.options import KernelOptions
from cperceptron._linear.history import History
from cperceptron._linear.options import Options
from cperceptron._linear.training import fit
from cperceptron.table import report
from cperceptron.table.categories import Categories
from cperceptron.table.column import NotANumberError
from cperceptron.table.evaluation import Evaluation
from cperceptron.table.examples import ExampleOptions, Examples, prepare
from cperceptron.table.findings import Findings
from cperceptron.table.model import TableModel, class_position
from cperceptron.table.predicting import open_for, predict_batches
from cperceptron.table.read import open_file
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import in_memory

if TYPE_CHECKING:
    from cperceptron._linear.training import OnEpoch

FIT_OPTIONS = {*Options._fields, *KernelOptions._fields}
_Names = str | int | Iterable[str | int]


def train(
    table: Any,
    label: str | int | None = None,
    *,
    test: Any = None,
    holdout: float | None = None,
    ignore: _Names = (),
    text: _Names = (),
    missing: _Names = (),
    day_first: bool | None = None,
    **options: Any,
) -> TableModel:
    """Train a classifier on raw columns, as `cperceptron train` does.

    Parameters
    ----------
    table : path, data frame, dict or array-like
        A file in any format that the command reads; a pandas, Polars or Arrow frame; a dict of columns; or
        rows of cells. A frame's index is not used.
    label : str, optional
        The column to predict, by default the last. A column is given by its name, or by a string with its
        number counted from 1, such as "3".
    test : path, data frame, dict or array-like, optional
        Another table to measure the model on.
    holdout : float, optional
        The share of each class to measure the model on, in place of `test`. Those rows are not trained on.
    ignore : str or list of str, optional
        Columns to leave out.
    text : str or list of str, optional
        Columns that do not hold numbers, whatever they look like, such as postcodes.
    missing : str or list of str, optional
        More words or numbers that stand for a missing value.
    day_first : bool, optional
        Whether 01/02/2024 is in February, in every column. It is needed only if the dates do not show.
    **options
        The parameters of `PerceptronClassifier` that shape a fit, such as `class_weight`, `max_iter` and
        `random_state`; or `kernel` and those of `KernelPerceptronClassifier`.
        For a file, also `format`, `sheet`, `separator`, `decimal`, `encoding`, `header`,
        `skip_rows` and `quotes`, which are otherwise worked out from it.

    Returns
    -------
    TableModel
        The model. Its `report` says how the columns were read and how well it does.

    Warns
    -----
    UserWarning
        If the model is no better than guessing, or than always answering the commonest class.

    Examples
    --------
    >>> from cperceptron.table import train
    >>> model = train({"grams": [150, 170, 5, 7], "fruit": ["apple", "apple", "cherry", "cherry"]}, "fruit")
    >>> model.predict({"grams": [6, 160]}).tolist()
    ['cherry', 'apple']
    >>> model.report["train_accuracy"], model.report["train_majority_share"]
    (1.0, 0.5)
    """
    reading = {name: options.pop(name) for name in inspect.signature(ReadOptions).parameters & options.keys()}
    if unknown := options.keys() - FIT_OPTIONS:
        raise TypeError(f"train() got an unexpected keyword argument {min(unknown)!r}")
    if reading and not (_is_path(table) or _is_path(test)):
        raise ValueError(f"`{min(reading)}` says how to read a file, and the table is already in memory")
    if test is not None and holdout is not None:
        raise ValueError("give `test` or `holdout`, not both")
    fitting = fit_options(options)
    columns = ExampleOptions(
        label=None if label is None else _column(table, label),
        ignore=[_column(table, name) for name in _as_list(ignore)],
        text=[_column(table, name) for name in _as_list(text)],
        missing=[str(word) for word in _as_list(missing)],
        day_first=day_first,
        holdout=holdout,
        random_state=fitting.random_state,
    )
    model, _ = run(table, test, ReadOptions(**reading), columns, fitting)
    if model.report["warning"]:
        warnings.warn(model.report["warning"], stacklevel=2)
    return model


def fit_options(given: dict[str, Any]) -> Options | KernelOptions:
    """Checked options, of the kernel classifier if a kernel is named. The two differ in their defaults."""
    given = {name: value for name, value in given.items() if name != "kernel" or value is not None}
    kind = KernelOptions if "kernel" in given else Options
    if strangers := given.keys() - set(kind._fields):
        verb = "needs" if kind is Options else "cannot be used with"
        raise ValueError(f"{min(strangers)} {verb} `kernel`")
    return kind(**given).checked()


def run(
    table: Any,
    test: Any,
    reading: ReadOptions,
    columns: ExampleOptions,
    options: Options | KernelOptions,
    progress: AbstractContextManager[OnEpoch | None] | None = None,
) -> tuple[TableModel, History]:
    """The options must have been checked. `progress` is entered once the table is read."""
    findings = Findings()
    data, label_type = _read(table, reading, columns, findings)
    kept = slice(None) if data.training is None else data.training
    options = options._replace(class_weight=_by_code(options.class_weight, data.classes))
    if data.preparation.has_words and options.scale == "auto":
        # Scaling would give each word the weight of a whole column, and a text would drown the other columns.
        options = options._replace(scale=False)
    with progress or nullcontext() as on_epoch:
        X = data.X if data.training is None else data.X[kept]
        linear, history = _fit(X, data.y[kept], options, on_epoch)
    model = TableModel(linear, data.preparation, data.classes, label_type)

    training, testing, test_name = Evaluation(data.classes), Evaluation(data.classes), None
    predicted = linear.predict(data.X, options.n_jobs)
    training.add(predicted[kept], data.y[kept])
    if data.training is not None:
        testing.add(predicted[~data.training], data.y[~data.training])
        test_name = "holdout"
    elif test is not None:
        test_name = _test(model, test, reading, testing, options.n_jobs)
    model.report = report.build(data, findings, history, training, testing, test_name)
    return model, history


def _fit(X: Any, y: Any, options: Options | KernelOptions, on_epoch: OnEpoch | None) -> tuple[Any, History]:
    if isinstance(options, Options):
        return fit(X, y, options, on_epoch=on_epoch)[1:]
    from cperceptron._kernel import training  # only now, so that the command starts sooner

    return training.fit(X, y, options, on_epoch=on_epoch)


def _read(
    table: Any, reading: ReadOptions, columns: ExampleOptions, findings: Findings
) -> tuple[Examples, str | None]:
    """The examples, and the type of the labels if a frame gave them one that `predict` should return."""
    try:
        if _is_path(table):
            names = [columns.label] if columns.label and not columns.label.isdecimal() else []
            with open_file(
                os.fspath(table), reading, Hints(names=names, labelled=True), findings.notes
            ) as file:
                return prepare(file, columns, findings), None
        source = in_memory(table)
        (labels,) = next(source.batches([columns.label_position(source)]))
        return prepare(source, columns, findings), _python_type(labels.cells.type)
    except NotANumberError as error:
        raise ValueError(f"{error}; correct it, or use `missing`, `text`, `ignore` or `decimal`") from None


def _test(model: TableModel, test: Any, reading: ReadOptions, into: Evaluation, n_jobs: int | None) -> str:
    """Gives the name that the report has for `test`."""
    name = os.fspath(test) if _is_path(test) else "table"
    with (
        open_for(model, name, reading, into.findings.notes, labelled=True)
        if _is_path(test)
        else nullcontext(test)
    ) as source:
        for _ in predict_batches(model, source, into, n_jobs=n_jobs):
            pass
        if not into.labelled:
            raise ValueError("no row has a label to test against")
    return name


def _by_code(class_weight: Any, classes: Categories) -> Any:
    """The learner knows the classes by number, and the user by label."""
    if not isinstance(class_weight, dict):
        return class_weight
    return {class_position(classes, label): weight for label, weight in class_weight.items()}


def _python_type(kind: Any) -> str | None:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_integer(kind):
        return None
    return "bool" if pa.types.is_boolean(kind) else "float" if pa.types.is_floating(kind) else "str"


def _is_path(table: Any) -> bool:
    return isinstance(table, str | os.PathLike)


def _as_list(names: _Names) -> list[Any]:
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def _column(table: Any, name: str | int) -> str:
    """An integer could count from 0 or from 1, so it is taken only as the name of a frame's column."""
    if isinstance(name, str):
        return name
    names = list(table if isinstance(table, dict) else getattr(table, "columns", ()))
    if not any(isinstance(other, int) and other == name for other in names):
        raise TypeError(f'give a column by its name, or as a string such as "1" for the first, not {name!r}')
    return str(name + 1 if names == list(range(len(names))) else name)
