#!/usr/bin/env bash
# Runs the whole suite with the core under AddressSanitizer and UBSan. Arguments go to pytest.
# Needs Linux, Git and GCC with its sanitizer libraries.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need gcc gcc
build_sdist
say "Build the wheel with sanitizers"
# CFLAGS takes the place of Python's own flags, whose -fwrapv would hide signed overflow.
flags="-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
build_wheel wheel CC=gcc CFLAGS="$flags" CPERCEPTRON_DEBUG=1
environment sanitized "$(echo wheel/*.whl)[test]"

say "Run the tests"
mkdir reports
status=0
(
    # Python is not built with ASan, so the runtime must load first, and C++'s with it for the extras'
    # exceptions. Python's own allocator would hide small objects, and it frees little at exit.
    LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)"
    export LD_PRELOAD PYTHONMALLOC=malloc
    export ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1:log_path=$WORK/reports/report"
    export UBSAN_OPTIONS="print_stacktrace=1:log_path=$WORK/reports/report"
    run_tests sanitized --capture=sys "$@"
) || status=$?

# A report from a subprocess counts too, even if its test expected a failure.
if grep -rlE "ERROR: AddressSanitizer|runtime error:" reports | xargs -r cat | grep ""; then
    fail "The sanitizers found faults."
fi
((status == 0)) || fail "The tests failed."
say "Clean"
