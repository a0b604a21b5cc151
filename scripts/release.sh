#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

say "Build the sdist, and a wheel from it"
environment tools build auditwheel patchelf abi3audit
copy_checkout source
heavy tools/bin/python -m build --outdir dist source >build.log 2>&1 || fail "$(cat build.log)"
say "Audit the wheel"
PATH=$WORK/tools/bin:$PATH auditwheel repair --wheel-dir wheelhouse dist/*.whl
tools/bin/abi3audit --strict --summary wheelhouse/*.whl
say "Run the demo with NumPy as the only dependency"
environment bare wheelhouse/*.whl
bare/bin/cperceptron demo
