# What baseline, avx2 and avx512 each offer. The .pyx files hold the descriptions.

from collections.abc import Callable
from enum import IntFlag
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Tie(IntFlag):
    POSITIVE = 0
    NEGATIVE = 1
    MISTAKE = 2

class Counting(IntFlag):
    NEVER = 0
    EVERY_EPOCH = 1
    UNTIL_GOAL = 2

class Ending(IntFlag):
    RUNNING = 0
    NO_UPDATES = 1
    MAX_EPOCHS = 2
    GOAL = 3
    CYCLE = 4

class Rows:
    largest: float
    def row_work(self, classes: int) -> int: ...

def dense_rows(values: NDArray[Any]) -> Rows: ...
def sparse_rows(values: NDArray[Any], columns: NDArray[Any], starts: NDArray[Any], features: int) -> Rows: ...
def gathered_rows(gather: Callable[[Any], Rows], count: int, features: int) -> Rows: ...

class Table:
    def __init__(self, features: int, classes: int, by_class: bool = False) -> None: ...
    @property
    def by_class(self) -> bool: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def w(self) -> NDArray[np.float64]: ...
    @property
    def b(self) -> NDArray[np.float64]: ...
    @property
    def peak(self) -> float: ...
    def measure(self) -> float: ...
    def copy(self, by_class: bool = False) -> Table: ...

class Rule:
    def __init__(
        self, rate: float, tie: int, margin: float = 0, intercept: bool = True, joint: bool = True
    ) -> None: ...

class Run:
    ending: Ending
    epochs: int
    visits: int
    best: Table
    best_errors: float
    updates: list[int]
    mistakes: list[int]
    mistaken_weights: list[float]
    errors: list[int]
    trace: list[NDArray[np.int64]]
    def __init__(
        self,
        rows: Rows,
        labels: NDArray[np.int32],
        rule: Rule,
        table: Table,
        max_epochs: int,
        *,
        order: NDArray[np.uint32] | None = None,
        generator: np.random.BitGenerator | None = None,
        row_weights: NDArray[np.float64] | None = None,
        sums: Table | None = None,
        visits: int = 0,
        counting: int = ...,
        goal: int = 0,
        trace: bool = False,
    ) -> None: ...
    def use_order(self, order: NDArray[np.uint32]) -> None: ...
    def has_reached(self, epoch: int) -> bool: ...
    def advance(self, until: int) -> int: ...

def shuffle(order: NDArray[np.uint32], generator: np.random.BitGenerator, high: int, low: int) -> None: ...
def scan(rows: Rows, start: int, stop: int) -> tuple[int, float]: ...
def set_mean(mean: Table, last: Table, sums: Table, visits: int, rows: Rows | None = None) -> int: ...
def score(table: Table, rows: Rows, start: int, out: NDArray[np.float64]) -> int: ...
def classify(table: Table, rows: Rows, tie: int, start: int, out: NDArray[np.intp]) -> int: ...
def count_errors(
    table: Table,
    rows: Rows,
    labels: NDArray[np.int32],
    row_weights: NDArray[np.float64] | None,
    order: NDArray[np.uint32] | None,
    start: int,
    stop: int,
    errors: float,
    cap: float,
) -> tuple[int, float]: ...
def classify_one(table: Table, X: object) -> int: ...
def score_one(w: object, b: float, row: object, dimensions: int) -> float: ...
def learn_one(rule: Rule, table: Table, sums: Table | None, visits: int, X: object, label: int) -> int: ...
def cannot_overflow(
    table: Table, sums: Table | None, visits: int, more_visits: int, step: float, largest: float
) -> bool: ...
