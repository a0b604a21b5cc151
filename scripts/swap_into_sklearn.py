"""Run the installed scikit-learn's own tests with PerceptronClassifier swapped in, and list what fails.

It takes test_perceptron.py, and the classifier cases of test_sgd.py that scikit-learn's Perceptron passes.
docs/from-scikit-learn.md explains each failure.
"""

import inspect
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from sklearn import linear_model

from cperceptron.sklearn import PerceptronClassifier

TESTS = Path(linear_model.__file__).parent / "tests"


def is_about_a_classifier(item):
    if any(other in item.name for other in ("Regressor", "OneClass")):
        return False
    return "perceptron" in item.path.name or "SGDClassifier" in item.name + inspect.getsource(item.function)


class Outcomes:
    """Keeps the classifier cases, and notes each one's error, or None if it passed."""

    def __init__(self):
        self.errors = {}

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if is_about_a_classifier(item)]

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            crash = report.failed and report.longrepr.reprcrash.message
            self.errors[Path(report.nodeid).name] = " ".join(crash.split())[:150] if crash else None


def run(ours):
    linear_model.SGDClassifier = linear_model.Perceptron = (
        PerceptronClassifier if ours else linear_model.Perceptron
    )
    files, outcomes = [str(TESTS / name) for name in ("test_perceptron.py", "test_sgd.py")], Outcomes()
    quiet = [
        "-p",
        "no:cacheprovider",
        "-c",
        "/dev/null",
        "--rootdir",
        str(TESTS),
        "--tb=no",
        "--no-summary",
        "-qq",
    ]
    pytest.main([*files, *quiet], [outcomes])
    return outcomes.errors


def main():
    # A process each, since the test modules keep the class that they first saw.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        theirs, ours = pool.map(run, [False, True])
    for file in "test_perceptron.py", "test_sgd.py":
        cases = [name for name, error in theirs.items() if name.startswith(file) and error is None]
        failed = [name for name in cases if ours[name]]
        print(f"\n{file}: {len(cases) - len(failed)} of {len(cases)} pass")
        for name in failed:
            print(f"  {name.partition('::')[2]}: {ours[name]}")


if __name__ == "__main__":
    main()
