import os
import subprocess
import sys

import pytest

import cperceptron
from cperceptron import _core


def import_with(isa):
    command = [sys.executable, "-c", "import cperceptron; print(cperceptron.isa())"]
    return subprocess.run(command, env=os.environ | {"CPERCEPTRON_ISA": isa}, capture_output=True, text=True)


@pytest.mark.parametrize(("isa", "expected"), [("", _core.available()[-1]), (" Baseline", "baseline")])
def test_the_environment_may_force_a_build(isa, expected):
    assert import_with(isa).stdout.strip() == expected


def test_an_unknown_build_is_refused():
    assert "CPERCEPTRON_ISA is 'sse9', but must be one of baseline" in import_with("sse9").stderr


def test_a_build_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setattr("cperceptron._core.cpu.supported", lambda: ["baseline"])
    with pytest.raises(ImportError, match=r"avx512, which this CPU.* lacks"):
        _core.load("avx512")


def test_an_unbuilt_checkout_says_how_to_build(monkeypatch):
    monkeypatch.setattr(_core, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match="pip install"):
        _core.load(None)


def test_isa_names_the_build_in_use(build, request):
    assert cperceptron.isa() == request.node.callspec.params["build"]
