"""Run the tests beside this folder on the installed cperceptron. Arguments go to pytest.

Not every platform has wheels for every extra, so a test that imports an absent one is skipped.
Plain `pytest` stays strict about that. This file is also the pytest plugin that does the skipping.
"""

import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import cperceptron

ROOT = Path(__file__).resolve().parent.parent
OPTIONAL = """arff chardet dask distributed matplotlib openpyxl pandas polars pyarrow python_calamine scipy
sklearn tqdm"""
ABSENT = {name for name in OPTIONAL.split() if find_spec(name) is None}


def skip_if_absent(report: pytest.CollectReport | pytest.TestReport, error: BaseException | None) -> None:
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name in ABSENT:
            report.outcome, report.longrepr = "skipped", (__file__, 0, f"needs {error.name}")
        error = error.__cause__


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.failed:
        skip_if_absent(report, report.call.excinfo.value)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    if report.failed and call.excinfo:
        skip_if_absent(report, call.excinfo.value)
    return report


def pytest_configure() -> None:
    # Runs in each worker process too.
    if Path(cperceptron.__file__).is_relative_to(ROOT / "cperceptron"):
        raise pytest.UsageError("This cperceptron is the source tree's. Install a wheel to test.")


def main() -> int:
    print(f"Testing {cperceptron.__file__} ({cperceptron.isa()}); absent: {sorted(ABSENT)}", flush=True)
    # In the source folder, the tests' subprocesses would import the source.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        os.chdir(empty)
        # Workers load a plugin only if it is given by name.
        return pytest.main([str(ROOT / "tests"), "-q", "-p", Path(__file__).stem, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
