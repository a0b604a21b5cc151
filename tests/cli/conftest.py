import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from cperceptron.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str


class Shell:
    """Runs the command in this process, in an empty folder."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, *args):
        try:
            status = main(list(map(str, args)))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *self.capsys.readouterr())

    def write(self, content, name="data.csv"):
        if isinstance(content, list):
            content = "".join(",".join(map(str, row)) + "\n" for row in content)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def train(self, content, *flags):
        result = self.run("train", self.write(content), "--model", "model.npz", "--json", *flags)
        assert result.status == 0, result.err
        return json.loads(result.out)

    def predict(self, content, *flags):
        result = self.run("predict", "model.npz", self.write(content, "new.csv"), *flags)
        assert result.status == 0, result.err
        return result

    def error(self, *args):
        result = self.run(*args)
        assert result.status != 0
        assert result.err.count("\n") == 1
        return result.err

    def train_error(self, content, *flags):
        return self.error("train", self.write(content), "--model", "model.npz", *flags)

    def predict_error(self, content, *flags):
        return self.error("predict", "model.npz", self.write(content, "new.csv"), *flags)


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    pytest.importorskip("pyarrow")
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)


@pytest.fixture
def houses():
    """A header and 60 rows, whose label needs both the numbers and the town."""
    rng = np.random.default_rng(0)
    rows = [["floor_area", "price", "town", "verdict"]]
    while len(rows) <= 60:
        area, price, town = rng.uniform(30, 200), rng.integers(1000, 9000), rng.integers(3)
        worth = area / 50 - price / 2500 + town - 1.3
        if abs(worth) > 0.3:
            name = ["Málaga", "New York", "Zürich"][town]
            rows.append([f"{area:.2f}", str(price), name, "sí" if worth > 0 else "no"])
    return rows
