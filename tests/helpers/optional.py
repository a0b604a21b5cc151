"""Libraries that only some tests of a file need, so that the others still run with NumPy alone.

Each name is the real object where it is installed. Otherwise calling it, or any attribute of it, raises
the import's error, and scripts/run_tests.py skips that test.
"""

from pkgutil import resolve_name


class Absent:
    def __init__(self, error):
        self._error = error

    def __getattr__(self, name):
        if name.startswith("_"):  # pytest probes for these
            raise AttributeError(name)
        return self

    def __call__(self, *args, **kwargs):
        raise ModuleNotFoundError(str(self._error), name=self._error.name)


def _if_installed(name):
    try:
        return resolve_name(name)
    except ModuleNotFoundError as error:
        return Absent(error)


pd = _if_installed("pandas:")
pl = _if_installed("polars:")
sp = _if_installed("scipy.sparse:")
KernelPerceptronClassifier = _if_installed("cperceptron.sklearn:KernelPerceptronClassifier")
PerceptronClassifier = _if_installed("cperceptron.sklearn:PerceptronClassifier")
