"""Training and predicting on Dask arrays and data frames. Needs the `dask` extra."""

from cperceptron._support import extras

extras.require("dask.dataframe", "dask")
extras.require("distributed", "dask")
extras.require("sklearn", "dask")

from cperceptron.dask.classifier import DaskPerceptronClassifier  # noqa: E402

__all__ = ["DaskPerceptronClassifier"]
