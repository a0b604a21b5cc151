"""What reading and preparing a table did that the user should be told."""

from collections import Counter
from dataclasses import dataclass, field

from cperceptron._support.wording import counted
from cperceptron.table.messages import quoted


@dataclass
class Findings:
    unlabelled: int = 0  # rows skipped for having no label
    missing: Counter[str] = field(default_factory=Counter)  # cells that took the training mean, by column
    unseen: Counter[str] = field(default_factory=Counter)  # values that have no weight, by column
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    notes: list[str] = field(default_factory=list)

    def describe_missing(self) -> str:
        total = counted(self.missing.total(), "missing number")
        return f"{total} took the training mean: {_by_column(self.missing)}" if self.missing else ""

    def describe_unseen(self) -> str:
        passed = "values that have no weight in the model were passed over"
        return f"{passed}: {_by_column(self.unseen)}" if self.unseen else ""


def _by_column(counts: dict[str, int]) -> str:
    shown = ", ".join(f"{n:,} in {quoted(name)}" for name, n in [*counts.items()][:4])
    return shown + f" and more in {counted(len(counts) - 4, 'other column')}" * (len(counts) > 4)
