"""One encoder for each kind of column. To add a kind, implement `Encoder` in a module and list it here."""

from typing import Any

from cperceptron.table.encoders.base import Encoder, LeftOut, TrainingColumn
from cperceptron.table.encoders.categorical import Categorical
from cperceptron.table.encoders.numeric import Numeric
from cperceptron.table.encoders.temporal import Temporal
from cperceptron.table.encoders.words import Words

# A column goes to the first kind that accepts it. The last accepts any.
KINDS: tuple[type[Encoder], ...] = (Temporal, Words, Numeric, Categorical)


def learn(column: TrainingColumn) -> Encoder | LeftOut:
    return next(result for kind in KINDS if (result := kind.learn(column)) is not None)


def from_state(state: dict[str, Any]) -> Encoder:
    for kind in KINDS:
        if kind.state_key in state:
            return kind.from_state(state)
    raise ValueError("a column is of an unknown kind")
