# The whole core. baseline.pyx, avx2.pyx and avx512.pyx each compile it with their own flags.
# Each part uses only those above it.

from cperceptron._core.lanes cimport *

include "rows.pxi"  # the storage of X, and one row of it
include "scan.pxi"  # checks on X
include "weights.pxi"  # weights in memory
include "score.pxi"  # the plain score
include "columns.pxi"  # the used columns of a wide space
include "estimate.pxi"  # the fast score and its error bound
include "classify.pxi"  # predictions and error counts
include "running.pxi"  # weights in training, and their average
include "scaler.pxi"  # updates that ignore the columns' units
include "penalty.pxi"  # L1 and L2
include "calibration.pxi"  # the slope of the probabilities
include "drift.pxi"  # dropping an average that has fallen behind
include "state.pxi"  # all of that as one Python object
include "rule.pxi"  # the learning rule
include "narrow.pxi"  # its textbook form on a few features
include "train.pxi"  # the training loop
include "shuffle.pxi"  # NumPy's shuffle
include "clock.pxi"  # time slices
include "calls.pxi"  # entry points over many rows
include "run.pxi"  # epochs, resumable
include "textbook.pxi"  # epochs that also count their errors
include "single.pxi"  # entry points for one row
include "viterbi.pxi"  # the tagger's weights and decoder
include "structured.pxi"  # the tagger's training
