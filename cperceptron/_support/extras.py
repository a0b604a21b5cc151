"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name or module} is not installed. It comes with cperceptron's `{extra}` extra: "
            f'in the checkout, run pip install ".[{extra}]"',
            name=error.name,
        ) from error
