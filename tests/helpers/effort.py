"""How many examples the stateful and damaged-file tests try.

For a long run, set CPERCEPTRON_EXAMPLES and CPERCEPTRON_SEED.
"""

import os

import hypothesis

SEED = int(os.environ.get("CPERCEPTRON_SEED", 0))
seeded = hypothesis.seed(SEED)


def examples(quick, **others):
    return hypothesis.settings(max_examples=int(os.environ.get("CPERCEPTRON_EXAMPLES", quick)), **others)
