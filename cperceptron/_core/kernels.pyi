# What baseline, avx2 and avx512 each offer. The .pxi files hold the descriptions.

from collections.abc import Callable, Sequence
from enum import IntFlag
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cperceptron._core.features import Batch

class Tie(IntFlag):
    POSITIVE = 0
    NEGATIVE = 1
    MISTAKE = 2

class Ending(IntFlag):
    RUNNING = 0
    NO_UPDATES = 1
    MAX_EPOCHS = 2
    GOAL = 3
    CYCLE = 4

class Rows:
    largest: float
    sizes: NDArray[np.float64] | None
    def row_work(self, classes: int) -> int: ...

def dense_rows(values: NDArray[Any]) -> Rows: ...
def sparse_rows(
    values: NDArray[Any], columns: NDArray[Any], starts: NDArray[Any], features: int, renumbered: bool = False
) -> Rows: ...
def gathered_rows(gather: Callable[[Any], Rows], count: int, features: int) -> Rows: ...

class Weights:
    def __init__(self, features: int, classes: int, by_class: bool = False) -> None: ...
    @property
    def by_class(self) -> bool: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def w(self) -> NDArray[np.float64]: ...
    @property
    def b(self) -> NDArray[np.float64]: ...
    def assign(self, w: NDArray[np.float64], b: NDArray[np.float64] | float) -> Self: ...
    def placed(self, places: NDArray[Any], features: int) -> Weights: ...
    def measure(self) -> float: ...
    def copy(self, by_class: bool = False) -> Weights: ...

class SlotTable:
    count: int
    capacity: int
    columns: NDArray[np.int64]
    def __init__(self, capacity: int) -> None: ...
    def add(self, columns: NDArray[Any], slots: NDArray[Any]) -> int: ...
    def look_up(self, columns: NDArray[Any], slots: NDArray[Any], limit: int) -> None: ...

class Scaler:
    scales: bool
    intercept: bool
    sampling: dict[str, float]
    columns: NDArray[np.float64]
    numbers: NDArray[np.int64]
    def __init__(
        self,
        features: int,
        scales: bool,
        intercept: bool,
        sampling: dict[str, float] | None = None,
        columns: NDArray[np.float64] | None = None,
    ) -> None: ...
    def copy(self) -> Scaler: ...
    def renumbered(self, numbers: NDArray[Any], features: int) -> Scaler: ...
    def expect_weights(self, step: float) -> None: ...
    def centres(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
    def moments(self) -> tuple[NDArray[np.float64], ...]: ...
    def inverse_scales(self, columns: NDArray[Any] | None = None) -> NDArray[np.float64]: ...
    def merge(self, other: Scaler) -> None: ...
    def conclude(self, updates: float, fixed: bool = False) -> None: ...

class RunningWeights:
    last: Weights
    sums: Weights | None
    scaler: Scaler | None
    scalars: dict[str, dict[str, Any]]
    slope: float
    early_error: float
    is_penalised: bool
    def __init__(
        self,
        last: Weights,
        sums: Weights | None = None,
        scaler: Scaler | None = None,
        scalars: dict[str, dict[str, Any]] | None = None,
    ) -> None: ...
    def copy(self, by_class: bool = False) -> RunningWeights: ...
    def placed(self, places: NDArray[Any], features: int) -> RunningWeights: ...
    def add_visits(
        self, visits: int, features: NDArray[Any], changes: NDArray[np.float64], earlier: NDArray[Any]
    ) -> None: ...
    def recounted(self) -> RunningWeights: ...
    def with_scaler(self, scaler: Scaler | None) -> RunningWeights: ...
    def with_calibration(
        self, slope: float, early_error: float, recent_error: float, rows: int
    ) -> RunningWeights: ...
    def with_weights(self, last: Weights) -> RunningWeights: ...
    def under(
        self, averages: bool, scaler: Scaler | None, l1: float, l2: float, exact_rate: float
    ) -> RunningWeights: ...
    def snapshot(self, average: bool, columns: NDArray[Any] | None = None) -> Weights: ...
    def branch(self) -> RunningWeights: ...
    @staticmethod
    def mix(parts: Sequence[RunningWeights], shares: Sequence[float]) -> RunningWeights: ...
    def followed_by(self, run: RunningWeights, moved: bool) -> RunningWeights: ...
    def is_finite(self) -> bool: ...
    def cannot_overflow(self, visits: int, step: float, largest: float, plain: bool) -> bool: ...

class Rule:
    def __init__(
        self,
        rate: float,
        tie: int,
        margin: float = 0,
        intercept: bool = True,
        one_vs_rest: bool = False,
        forgets: bool = False,
        stream_width: int = 0,
        own_weights: NDArray[np.float64] | None = None,
    ) -> None: ...

Labels = NDArray[np.int32]
Counts = tuple[int, int, float]

class Run:
    ending: Ending
    epochs: int
    max_epochs: int
    counts: list[Counts]
    def __init__(
        self,
        rows: Rows,
        labels: Labels,
        row_weights: NDArray[np.float64] | None,
        rule: Rule,
        weights: RunningWeights,
        max_epochs: int,
        total_weight: float = 1,
    ) -> None: ...
    def use_order(
        self, order: NDArray[np.uint32] | None, generator: np.random.BitGenerator | None = None
    ) -> None: ...
    def has_reached(self, epochs: float) -> bool: ...
    def cut_short(self) -> None: ...
    def advance(self, until: float) -> int: ...

class PocketRun(Run):
    best: Weights
    best_errors: float

class HistoryRun(PocketRun):
    errors: list[int]
    trace: list[NDArray[np.int64]]
    def __init__(
        self, rows: Rows, labels: Labels, rule: Rule, weights: Weights, max_epochs: int, trace: bool
    ) -> None: ...

class GoalRun(PocketRun):
    def __init__(
        self, rows: Rows, labels: Labels, rule: Rule, weights: Weights, max_epochs: int, goal: int
    ) -> None: ...

class ChainWeights:
    def __init__(self, n_features: int, transitions: NDArray[Any]) -> None: ...
    @property
    def features(self) -> NDArray[np.float32]: ...
    @property
    def transitions(self) -> NDArray[np.float32]: ...
    def decode(self, batch: Batch, tags: tuple[Any, ...]) -> list[list[Any]]: ...

class ChainRun:
    visits: int
    def __init__(
        self,
        batch: Batch,
        gold: Labels,
        cuts: NDArray[np.intp],
        opens: NDArray[np.uint8],
        transitions: NDArray[Any],
        costs: NDArray[np.float32],
    ) -> None: ...
    def visit(self, order: NDArray[np.uint32], mistakes: NDArray[np.int32]) -> None: ...
    def mean(self, visits: int, scales: NDArray[np.float32]) -> tuple[NDArray[np.int32], ChainWeights]: ...

def shuffle(order: NDArray[np.uint32], generator: np.random.BitGenerator, high: int, low: int) -> None: ...
def scan(rows: Rows, start: int, stop: int, by_column: bool) -> tuple[int, float, Any]: ...
def smoothing(fall: float, features: int, rows: int, classes: int) -> float: ...
def fit_slope(
    scores: NDArray[np.float64], labels: Labels, weights: NDArray[np.float64] | None, smoothed: float
) -> float: ...
def sample_rows(scaler: Scaler, rows: Rows, order: NDArray[np.uint32] | None) -> None: ...
def score(
    weights: Weights,
    rows: Rows,
    start: int,
    out: NDArray[np.float64],
    order: NDArray[np.uint32] | None = None,
) -> int: ...
def classify(weights: Weights, rows: Rows, tie: int, start: int, out: NDArray[np.intp]) -> int: ...
def count_errors(
    weights: Weights,
    rows: Rows,
    labels: Labels,
    row_weights: NDArray[np.float64] | None,
    order: NDArray[np.uint32] | None,
    cap: float,
) -> tuple[int, float]: ...
def predict_one(weights: Weights, classes: NDArray[Any], X: object) -> NDArray[Any] | None: ...
def predict_one_by_vector(w: object, b: object, features: int, classes: NDArray[Any], X: object) -> Any: ...
def learn_one(
    rule: Rule, weights: RunningWeights, numbers: dict[Any, int], X: object, y: object
) -> Counts | None: ...
