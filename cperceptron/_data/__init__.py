"""Checked rows, labels and row weights, in the form that the core reads."""
