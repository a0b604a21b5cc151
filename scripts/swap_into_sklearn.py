"""Run the installed scikit-learn's own tests with PerceptronClassifier swapped in, and list what fails.

It takes test_perceptron.py, and the classifier cases of test_sgd.py that scikit-learn's Perceptron passes.
docs/from-scikit-learn.md explains each failure.
"""

import inspect
import json
import os
import subprocess
import sys
import tempfile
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
            self.errors[Path(report.nodeid).name.replace(linear_model.Perceptron.__name__, "Perceptron")] = (
                " ".join(crash.split())[:150] if crash else None
            )


class Classic(PerceptronClassifier):
    """With scikit-learn's rule, whatever a test passes."""

    def _options(self):
        return super()._options()._replace(margin=0, keep="last", multiclass="ovr")


CLASSES = {"theirs": linear_model.Perceptron, "default": PerceptronClassifier, "classic": Classic}


def run(name, output):
    linear_model.SGDClassifier = linear_model.Perceptron = CLASSES[name]
    files, outcomes = [str(TESTS / name) for name in ("test_perceptron.py", "test_sgd.py")], Outcomes()
    pytest.main([*files, "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir", str(TESTS)], [outcomes])
    Path(output).write_text(json.dumps(outcomes.errors))


def errors_with(name):
    """In a process of its own, since the test modules keep the class that they first saw."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "errors.json")
        subprocess.run([sys.executable, __file__, name, output], check=True, stdout=subprocess.DEVNULL)
        return json.loads(output.read_text())


def main():
    cases = [name for name, error in errors_with("theirs").items() if error is None]
    for setting in "default", "classic":
        errors = errors_with(setting)
        for file in "test_perceptron.py", "test_sgd.py":
            failed = {name: errors[name] for name in cases if name.startswith(file)}
            print(f"{file}, {setting}: {list(failed.values()).count(None)} of {len(failed)} pass")
            for name in filter(failed.get, failed):
                print(f"  {name.partition('::')[2]}: {failed[name]}")


if __name__ == "__main__":
    run(*sys.argv[1:]) if sys.argv[1:] else main()
