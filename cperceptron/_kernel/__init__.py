"""The kernel classifier. It is the linear one over a feature for each support vector."""
