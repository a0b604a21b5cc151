"""What reading and preparing a table did that the user should be told."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Findings:
    unlabelled: int = 0  # rows skipped for having no label
    missing: Counter[str] = field(default_factory=Counter)  # cells that took the training mean, by column
    unseen: Counter[str] = field(default_factory=Counter)  # values that have no weight, by column
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    notes: list[str] = field(default_factory=list)
