# The whole core. baseline.pyx, avx2.pyx and avx512.pyx each compile it with their own flags.
# Each part uses only those above it.

from cperceptron._core.lanes cimport *

include "rows.pyx"  # the storage of X, and one row of it
include "scan.pyx"  # checks on X
include "table.pyx"  # weights in memory
include "score.pyx"  # the plain score
include "estimate.pyx"  # the fast score and its error bound
include "classify.pyx"  # predictions and error counts
include "visit.pyx"  # the learning rule
include "narrow.pyx"  # its classic form on a few features
include "train.pyx"  # the training loop
include "shuffle.pyx"  # NumPy's shuffle
include "clock.pyx"  # time slices
include "calls.pyx"  # entry points over many rows
include "run.pyx"  # epochs, resumable
include "single.pyx"  # entry points for one row
