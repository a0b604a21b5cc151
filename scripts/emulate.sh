#!/usr/bin/env bash
# Checks that other CPUs and systems give the same bits, by running them under emulation.
#
#   scripts/emulate.sh [CHECK...]    old_cpus, aarch64, windows, macos; all of them by default
#
# Needs Debian or Ubuntu on x86-64, and names any package that is missing. It installs none: the foreign
# Pythons are unpacked in the scratch folder.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# The digests, and the tagger and the kernel perceptron against their references: between them, every
# extension module. In one process, since workers would run outside the emulator.
BITS=(-m pytest -q -n 0 source/tests/{linear/test_digests,tagging/test_tagger_bits,kernel/test_kernel_rule}.py)
BITS_NEED=(pytest pytest-xdist hypothesis scikit-learn tqdm)

# Each CPU must pick the build that it can run. Nehalem is the oldest that current NumPy supports.
check_old_cpus() {
    need qemu-x86_64 qemu-user
    build_wheel native
    environment old native/*.whl "${BITS_NEED[@]}"
    unset OPENBLAS_CORETYPE # or NumPy would use instructions that the emulated CPU lacks
    local pair cpu found
    for pair in Nehalem:baseline SandyBridge:baseline Haswell,-fma:baseline Haswell,-xsave:baseline Haswell:avx2; do
        cpu=${pair%:*}
        found=$(qemu-x86_64 -cpu "$cpu" old/bin/python -c "import cperceptron; print(cperceptron.isa())" 2>step.log) ||
            fail "$(cat step.log)"
        echo "$cpu picks $found"
        [[ $found == "${pair#*:}" ]] || fail "It should pick ${pair#*:}."
    done
    export NPY_DISABLE_CPU_FEATURES=X86_V3 # QEMU 7.2 runs NumPy's AVX2 argsort wrongly
    for cpu in Nehalem Haswell; do
        heavy qemu-x86_64 -cpu $cpu,-check old/bin/python "${BITS[@]}"
    done
}

check_aarch64() {
    need qemu-aarch64 qemu-user
    need aarch64-linux-gnu-gcc "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
    mkdir -p apt/lists/partial apt/archives/partial arm
    touch apt/status
    local package python apt=(
        apt-get -y -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$WORK/apt" -o Dir::State::status="$WORK/apt/status" -o Dir::Cache="$WORK/apt"
    )
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
    for package in apt/archives/*.deb; do dpkg-deb --extract "$package" arm; done
    [[ -e arm/lib ]] || ln -s usr/lib arm/lib
    python=$(readlink arm/usr/bin/python3)

    build_wheel arm-wheel _PYTHON_HOST_PLATFORM=linux-aarch64 \
        CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
        CPPFLAGS="-I$WORK/arm/usr/include/$python -idirafter $WORK/arm/usr/include"
    quietly tools/bin/pip install --target arm-packages --only-binary :all: --python-version "${python#python}" \
        --platform linux_aarch64 --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 \
        arm-wheel/*.whl "${BITS_NEED[@]}"
    heavy env PYTHONPATH=arm-packages qemu-aarch64 -L arm "arm/usr/bin/$python" "${BITS[@]}"
}

# Windows' own Python and NumPy under Wine. MSVC is out of reach, so MinGW compiles the code that MSVC
# would get, against the same C runtime, and refuses the GNU extensions that are easiest to use unawares.
check_windows() {
    need wine "wine wine64"
    need x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64
    foreign_python windows win-64
    local name packages=windows/Lib/site-packages
    quietly tools/bin/pip install --target $packages --only-binary :all: --python-version 3.11 --platform win_amd64 \
        numpy pytest pytest-xdist colorama tzdata hypothesis scikit-learn tqdm pandas
    translate
    cp -r source/cperceptron $packages
    for name in cpu features baseline dual_baseline; do
        quietly x86_64-w64-mingw32-gcc -shared -O2 -std=c11 -ffp-contract=off -Werror=vla -Werror=pointer-arith \
            -Werror=implicit-function-declaration -DCPERCEPTRON_SCALAR -DPy_LIMITED_API=0x030B0000 -DMS_WIN64 -D_UCRT \
            -Iwindows/include -Isource/cperceptron/_core translated/build/cperceptron/_core/$name.c \
            -o $packages/cperceptron/_core/$name.pyd -nodefaultlibs windows/python3.dll \
            -Wl,--start-group -lmingw32 -lgcc -lucrt -lmingwex -lkernel32 -Wl,--end-group
    done
    export WINEPREFIX=$WORK/wine WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d"
    quietly wine wineboot --init
    : | heavy wine windows/python.exe source/scripts/run_tests.py -n 0 2>&1 | cat # Python needs pipes here
}

# Compiled only, against the system headers that come with Zig's Clang.
check_macos() {
    foreign_python macos osx-64
    quietly tools/bin/pip install ziglang
    translate
    local unit target name flags
    for unit in "x86_64-macos.10.15 "{cpu,{,dual_}"avx2 -mavx2 -mfma"} \
        "aarch64-macos.11.0 "{baseline,dual_baseline,features}; do
        read -r target name flags <<<"$unit"
        # shellcheck disable=SC2086
        quietly tools/bin/python -m ziglang cc -target "$target" $flags -c -Werror=unguarded-availability \
            -DPy_LIMITED_API=0x030B0000 -Imacos/include/python3.11 -Isource/cperceptron/_core \
            "translated/build/cperceptron/_core/$name.c" -o "$name.o"
        echo "$name compiles for $target"
    done
}

# foreign_python FOLDER CONDA_PLATFORM. Later Pythons query WMI, which can crash Wine 8.
foreign_python() {
    command -v micromamba >/dev/null || fail "micromamba is missing. It fetches Python for $2."
    quietly micromamba create -y -p "$WORK/$1" --platform "$2" -c conda-forge python=3.11
}

# Has Cython write the C, under translated/build. Only build_ext does that, so `true` stands in for its compiler.
translate() {
    [[ ! -d translated ]] || return 0
    quietly tools/bin/pip install setuptools Cython
    cp -r source translated
    (cd translated && quietly env CC=true LDSHARED=true ../tools/bin/python setup.py build_ext)
}

(($#)) || set -- old_cpus aarch64 windows macos
known_checks "$@"
build_sdist
run_checks "$@"
