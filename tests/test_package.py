import subprocess
import sys

import pytest

import cperceptron


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_textbook_interfaces_load_numpy_and_nothing_heavier():
    result = run(
        "import sys, numpy.random\n"
        "before = set(sys.modules)\n"
        "import cperceptron\n"
        "cperceptron.Perceptron(1).fit([[0], [1]], [0, 1]).predict([1])\n"
        "loaded = {name.partition('.')[0] for name in set(sys.modules) - before}\n"
        "print(*(name for name in loaded - sys.stdlib_module_names - {'numpy'} if 'cython' not in name))"
    )
    assert result.stdout.split() == ["cperceptron"], result.stderr


def test_without_scikit_learn_the_import_names_the_extra():
    result = run("import sys; sys.modules['sklearn'] = None; import cperceptron.sklearn")
    assert "`sklearn` extra" in result.stderr.splitlines()[-1]


def test_public_names():
    assert [name for name in cperceptron.__all__ if not hasattr(cperceptron, name)] == []
    with pytest.raises(AttributeError, match="perceptrons"):
        cperceptron.perceptrons  # noqa: B018


def test_a_subpackage_loads_on_first_use():
    assert cperceptron.sklearn.PerceptronClassifier.__name__ == "PerceptronClassifier"
