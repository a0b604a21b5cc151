# Shared by the scripts here. They work on copies in a scratch folder and leave the checkout as it is.
#   PYTHON       the interpreter to use (python3)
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
fail() { echo "$*" >&2; exit 1; }
heavy() { ${STEP_PREFIX:-} "$@"; }

# need COMMAND PACKAGE
need() { command -v "$1" >/dev/null || fail "$1 is missing. On Debian: apt-get install $2"; }

# copy_checkout FOLDER: the files as they stand, committed or not, without what Git ignores.
copy_checkout() {
    mkdir "$1"
    git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
        tar -C "$ROOT" --null --ignore-failed-read -T - -cf - | tar -C "$1" -xf -
}

# environment FOLDER REQUIREMENT...
environment() {
    "$PYTHON" -m venv "$1"
    heavy "$1/bin/pip" install --quiet --no-compile "${@:2}"
}
