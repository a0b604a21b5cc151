import os
import subprocess
import sys
from types import SimpleNamespace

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


@pytest.mark.parametrize(
    ("system", "release", "fastest"),
    [
        ("darwin", "19.6.0", "avx2"),
        ("darwin", "21.2.0", "avx2"),
        ("darwin", "21.3.0", "avx512"),
        ("darwin", "21.10.0", "avx512"),
        ("darwin", "22.1.0", "avx512"),
        ("darwin", "unknown", "avx2"),
        ("linux", "6.1.0-18-amd64", "avx512"),
    ],
)
def test_avx512_is_left_out_where_macos_corrupts_its_registers(monkeypatch, system, release, fastest):
    monkeypatch.setattr("cperceptron._core.cpu.supported", lambda: list(_core.BUILDS))
    monkeypatch.setattr(_core, "find_spec", lambda _: True)
    monkeypatch.setattr(_core, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(release=release), raising=False)
    assert _core.available()[-1] == fastest


def test_an_unbuilt_checkout_says_how_to_build(monkeypatch):
    monkeypatch.setattr(_core, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match="pip install"):
        _core.load(None)


def test_isa_names_the_build_in_use(build, request):
    assert cperceptron.isa() == request.node.callspec.params["build"]
