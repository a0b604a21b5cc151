# shellcheck shell=bash
# Shared by the scripts here. They work on a copy in a scratch folder and leave the checkout as it is.
#   PYTHON       the interpreter to build with (python3)
#   STEP_PREFIX  a command to put before each heavy step, such as `nice`
#   KEEP         if set, the scratch folder is left for inspection
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PYTHON=${PYTHON:-python3}
WORK=$(mktemp -d -t cperceptron-XXXXXX)
trap '[[ ${KEEP:-} ]] && echo "Kept $WORK" || rm -rf "$WORK"' EXIT
cd "$WORK"
unset PYTHONPATH CPERCEPTRON_ISA

say() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }
fail() { echo "$*" >&2 && exit 1; }
heavy() { ${STEP_PREFIX:-} "$@"; }

# A heavy step whose output matters only if it fails.
quietly() { heavy "$@" >step.log 2>&1 || fail "$(cat step.log)"; }

# need COMMAND DEBIAN_PACKAGE
need() { command -v "$1" >/dev/null || fail "$1 is missing. On Debian: apt-get install $2"; }

# environment FOLDER REQUIREMENT...
environment() {
    "$PYTHON" -m venv "$1"
    quietly "$1/bin/pip" install --no-compile "${@:2}"
}

# Makes tools/, the checkout's files in checkout/, the sdist in dist/, and its contents in source/.
build_sdist() {
    say "Build the sdist"
    need git git
    environment tools build
    mkdir checkout source
    git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
        tar -C "$ROOT" --null --ignore-failed-read -T - -cf - | tar -C checkout -xf -
    quietly tools/bin/python -m build --sdist --outdir dist checkout
    tar -C source --strip-components 1 -xf dist/*.tar.gz
}

# build_wheel FOLDER [VARIABLE=VALUE...]: from the sdist. The cache would ignore the variables.
build_wheel() {
    quietly env "${@:2}" "${PIP:-tools/bin/pip}" wheel --no-deps --no-cache-dir -w "$1" dist/*.tar.gz
}

# run_tests ENVIRONMENT [PYTEST_ARGUMENT...]
run_tests() { heavy "$WORK/$1/bin/python" source/scripts/run_tests.py "${@:2}"; }

# run_checks NAME...: calls check_NAME for each, and goes on after one that fails.
run_checks() {
    local name failed=()
    for name; do
        say "Check: $name"
        # Under `if` or `||`, errors inside the check would not stop it.
        set +e
        (set -e && "check_$name")
        # shellcheck disable=SC2181
        (($? == 0)) || failed+=("$name")
        set -e
    done
    ((${#failed[@]} == 0)) || fail "Failed: ${failed[*]}"
    say "Passed: $*"
}

known_checks() {
    local name
    for name; do
        declare -F "check_$name" >/dev/null || fail "There is no check named $name. See the top of $0."
    done
}
