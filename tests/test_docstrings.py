"""Every docstring's examples run, and every public name is documented in NumPy's style."""

import dataclasses
import doctest
import inspect
import re
import sys
from importlib import import_module
from pathlib import Path

import pytest

import cperceptron

PACKAGE = Path(cperceptron.__file__).parent


def modules_with(text):
    """The modules whose source holds the text. None is imported here, because its extra may be absent."""
    paths = [path for path in sorted(PACKAGE.rglob("*.py")) if text in path.read_text("utf-8")]
    names = [".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in paths]
    return [name.removesuffix(".__init__") for name in names]


class Runner(doctest.DocTestRunner):
    def report_unexpected_exception(self, out, test, example, exc_info):
        if isinstance(exc_info[1], ModuleNotFoundError):  # for scripts/run_tests.py to skip
            raise exc_info[1]
        super().report_unexpected_exception(out, test, example, exc_info)


@pytest.fixture
def agg_backend(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    if matplotlib := sys.modules.get("matplotlib"):  # It reads the variable only when first imported.
        matplotlib.use("Agg")
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("module", modules_with(">>> "))
def test_examples_give_the_output_that_they_show(module, agg_backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, report = Runner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE), []
    # Without the module's globals, so that an example works when it is pasted.
    for docstring in doctest.DocTestFinder().find(import_module(module), globs={}):
        runner.run(docstring, out=report.append)
    assert runner.tries and not runner.failures, "".join(report)


def section(documented, title):
    parts = re.split(r"^(\w[\w ]*)\n-{3,}$", inspect.getdoc(documented) or "", flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def unexplained_parameters(documented):
    text = section(documented, "Parameters")
    if dataclasses.is_dataclass(documented):
        text += section(documented, "Attributes")
    # An entry is "name : type" or "one, other : type", and then an indented description.
    entries = re.findall(r"^(\S[^:\n]*).*\n +\S", text, re.MULTILINE)
    explained = {"self", *re.findall(r"\w+", " ".join(entries))}
    return [name for name in inspect.signature(documented).parameters if name not in explained]


def docstring_faults(documented, needs_example):
    if not inspect.getdoc(documented):
        return ["no docstring"]
    faults = [f"{name} is not explained" for name in unexplained_parameters(documented)]
    if needs_example and ">>> " not in section(documented, "Examples"):
        faults.append("no example")
    return faults


def own_public_methods(cls):
    """Those that this package defines, in the class or in a base class."""
    methods = inspect.getmembers(cls, inspect.isroutine)
    return {
        name: method
        for name, method in methods
        if not name.startswith("_") and (getattr(method, "__module__", None) or "").startswith("cperceptron")
    }


@pytest.mark.parametrize("module", [name for name in modules_with("\n__all__ = ") if "._" not in name])
def test_public_names_are_documented(module):
    module, faults = import_module(module), {}
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            assert value.__doc__ and value.__all__, name
        elif callable(value):
            faults[name] = docstring_faults(value, needs_example=True)
        if inspect.isclass(value):
            for method_name, method in own_public_methods(value).items():
                faults[f"{name}.{method_name}"] = docstring_faults(method, needs_example=False)
    report = [f"{name}: {', '.join(found)}" for name, found in faults.items() if found]
    assert not report, "\n".join(report)


def test_the_check_finds_what_a_docstring_lacks():
    def function(a, b, bare, mentioned, *returned, **options):
        """Summary, which names `mentioned`.

        Parameters
        ----------
        a, b : int
            Like `mentioned`.
        bare : int
        **options
            The rest.

        Returns
        -------
        returned : int
            The result.
        """

    missing = [f"{name} is not explained" for name in ("bare", "mentioned", "returned")]
    assert docstring_faults(function, needs_example=True) == [*missing, "no example"]
    assert docstring_faults(lambda: None, needs_example=False) == ["no docstring"]
