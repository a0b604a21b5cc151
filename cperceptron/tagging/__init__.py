"""Tagging each token of a sentence, with the structured perceptron. It needs NumPy alone."""

from cperceptron.tagging.tagger import Tagger

__all__ = ["Tagger"]
