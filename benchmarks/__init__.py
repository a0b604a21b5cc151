"""Times cperceptron beside its peers; see docs/benchmarks.md."""
