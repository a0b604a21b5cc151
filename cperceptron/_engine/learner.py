"""See the package's docstring. `PerceptronClassifier.__setstate__` upgrades the state."""

from cperceptron._support.records import State


class Learner:
    @staticmethod
    def from_state(state: State) -> State:
        return state
