"""Dataclasses whose fields say how they are saved, so that each field is listed once."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

if TYPE_CHECKING:
    from collections.abc import Callable

State = dict[str, Any]  # of arrays, JSON values and further states


def saved(load: Callable[[Any], Any], save: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """A field's metadata. `load` undoes `save`, and raises if a damaged file gives it something else."""
    return {"load": load, "save": save}


def optional(metadata: dict[str, Any]) -> dict[str, Any]:
    """The same for a field that may be None."""
    load, save = metadata["load"], metadata["save"]
    return saved(
        lambda value: None if value is None else load(value),
        lambda value: None if value is None else save(value),
    )


class Record:
    """The base of such a dataclass."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_state(self) -> State:
        return {field.name: field.metadata["save"](getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        values = {}
        for field in fields(cls):
            try:
                values[field.name] = field.metadata["load"](state[field.name])
            except (TypeError, ValueError) as error:
                raise ValueError(f"{field.name}: {error}") from error
        record = cls(**values)
        record.check()
        return record

    def check(self) -> None:
        """Raise unless the fields that were loaded fit each other."""
