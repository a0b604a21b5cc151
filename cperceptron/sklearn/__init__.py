"""Classifiers under scikit-learn's conventions. They need the `sklearn` extra."""

from cperceptron._support import extras

extras.require("sklearn", "sklearn")

from cperceptron.sklearn.kernel import KernelPerceptronClassifier  # noqa: E402
from cperceptron.sklearn.linear import PerceptronClassifier  # noqa: E402

__all__ = ["KernelPerceptronClassifier", "PerceptronClassifier"]
