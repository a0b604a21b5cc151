"""States of earlier format versions, in today's layout."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cperceptron import _core

if TYPE_CHECKING:
    from cperceptron._support.records import State


# Version 1 had no such parameters. Its weights are in units that only unscaled updates can go on from.
PARAMETERS_OF_VERSION_1 = {"scale": False}


def from_version_1(learner: State) -> State:
    """The training state and the history that version 1 held in one `learner`."""
    training = {name: learner[name] for name in ("classes", "generator", "kept", "best")}
    scalars = _core.kernels.RunningWeights(_core.kernels.Weights(1, 1)).scalars
    scalars["clock"] |= dict.fromkeys(("visits", "total", "span"), learner["visits"])
    training["weights"] = {
        "last": learner["last"],
        "sums": learner["sums"],
        "scaler": None,
        "scalars": scalars,
    }
    training["columns"] = None
    history = {name: learner[name] for name in ("stop_reason", "converged")}
    return {
        "training": training,
        "history": {"validation_accuracy": np.empty(0), **learner["log"], **history},
    }
