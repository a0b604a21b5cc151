#!/usr/bin/env bash
# Builds the sdist and a wheel from it, and tries them outside the checkout. It publishes nothing.
#
#   scripts/release.sh [CHECK...]    all of them by default; each is a check_ function below
#
# Needs Linux, Git and GCC; `clang` needs Clang, and `workflows` needs actionlint.
# `pythons` tries the interpreters listed in PYTHONS.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# Audit the wheel, and use it with NumPy as the only dependency.
check_quick() {
    quietly tools/bin/pip install auditwheel patchelf abi3audit
    quietly env PATH="$WORK/tools/bin:$PATH" auditwheel repair --wheel-dir repaired wheel/*.whl
    tools/bin/abi3audit --strict --summary repaired/*-abi3-*.whl
    ls repaired
    environment bare repaired/*.whl
    local others
    others=$(bare/bin/pip list --format freeze --exclude pip --exclude setuptools --exclude cperceptron)
    [[ ${others%==*} == numpy ]] || fail "The wheel should bring NumPy alone, but brought: $others"
    bare/bin/cperceptron demo
    quietly bare/bin/pip install pytest pytest-xdist hypothesis
    run_tests bare
}

# The demo and all the tests, with every extra.
check_extras() {
    test_with_extras wheel
    extras/bin/cperceptron demo --out pictures
    ls pictures/*.png
}

check_git() {
    git -C checkout init --quiet
    git -C checkout add .
    git -C checkout -c user.name=release -c user.email=release@localhost commit --quiet -m "Try an install"
    environment from-git "git+file://$WORK/checkout" pytest
    from-git/bin/pytest -q --noconftest -o addopts= source/tests/linear/test_digests.py
}

# The oldest release series that pyproject.toml allows, of the build tools and the dependencies alike.
check_oldest() {
    "$PYTHON" source/scripts/declared.py --oldest >oldest.txt
    environment oldest --constraint oldest.txt setuptools Cython
    quietly oldest/bin/pip install --no-compile --no-cache-dir --no-build-isolation --constraint oldest.txt \
        "$(echo dist/*.tar.gz)[test]"
    oldest/bin/pip list --format freeze | grep -iFf <(cut -d. -f1 oldest.txt) | xargs
    run_tests oldest
}

# The one wheel under other Pythons. A free-threaded one builds its own, and gets fewer extras.
check_pythons() {
    local python
    for python in ${PYTHONS:-python3.12 python3.13 python3.14t}; do
        "$python" -VV || fail "Cannot run $python. List the interpreters to try in PYTHONS."
        rm -rf other other-wheel
        if [[ $("$python" -VV) == *free-threading* ]]; then
            PYTHON=$python environment other pytest pytest-xdist hypothesis scikit-learn tqdm pandas matplotlib
            PIP=other/bin/pip build_wheel other-wheel
            quietly other/bin/pip install other-wheel/*.whl
            other/bin/python -c "import sys, cperceptron; assert not sys._is_gil_enabled()"
        else
            PYTHON=$python environment other "$(echo wheel/*.whl)[test]"
        fi
        run_tests other
    done
}

check_clang() {
    need clang clang
    build_wheel clang CC=clang
    test_with_extras clang
}

# The code without vector types, which MSVC compiles.
check_scalar() {
    build_wheel scalar CPPFLAGS=-DCPERCEPTRON_SCALAR
    test_with_extras scalar
}

check_workflows() {
    command -v actionlint >/dev/null || fail "actionlint is missing. conda-forge has it."
    actionlint checkout/.github/workflows/*.yml
    quietly tools/bin/pip install cibuildwheel
    local target
    for target in linux:x86_64,aarch64 macos:x86_64,arm64 windows:AMD64; do
        tools/bin/cibuildwheel --print-build-identifiers --platform "${target%:*}" --archs "${target#*:}" source | xargs
    done
}

# test_with_extras WHEEL_FOLDER
test_with_extras() {
    [[ -d extras ]] || environment extras "$(echo "$1"/*.whl)[test]"
    quietly extras/bin/pip install --force-reinstall --no-deps "$1"/*.whl
    run_tests extras
}

(($#)) || set -- quick extras git oldest pythons clang scalar workflows
known_checks "$@"
build_sdist
case " $* " in *" quick "* | *" extras "* | *" pythons "*)
    say "Build the wheel from the sdist"
    build_wheel wheel
    ;;
esac
run_checks "$@"
