# shellcheck shell=bash disable=SC2154
# Running and counting the tests, and what they share. A test is a function, and fails with its first failing command.

passed=0 failed=0 skipped=0
examples=$root/examples/optim

# Each test gets a shell of its own, because bash ignores `set -e` in a function whose status is being tested.
check() {
    local folder=$scratch/$group/$1 status=0
    mkdir -p "$folder"
    (cd "$folder" && bash -euo pipefail -c "$(declare -p root build cores scratch prefix examples basic_programs; declare -f)
        set -x; $1") >"$folder.log" 2>&1 </dev/null || status=$?
    if [ -f "$folder.skipped" ]; then
        echo "skipped  install/$group/$1: $(cat "$folder.skipped")"
        ((++skipped))
        return 1
    elif ((status == 0)); then
        echo "ok       install/$group/$1"
        ((++passed))
    else
        echo "FAILED   install/$group/$1"
        tail -n 25 "$folder.log" | cut -c1-300 | sed 's/^/    /'
        ((++failed))
        return 1
    fi
}

skip() {
    echo "$1" >"$PWD.skipped"
    exit
}

needs_programs() {
    local program
    for program; do
        command -v "$program" || skip "$program is not installed"
    done
}

is_installed() { [ -f "$prefix/lib/pkgconfig/$1.pc" ]; }

needs_parts() {
    local part
    for part; do
        is_installed "$part" || skip "$part was not built"
    done
}

# `! command` would not end a test.
fails() { if "$@"; then return 1; fi; }

# Usage: fails_with TEXT COMMAND...
fails_with() {
    fails "${@:2}" >refusal 2>&1
    grep -F -- "$1" refusal || { cat refusal && false; }
}

make_here() { make -s -C "$root" BUILD="$build" "$@"; }

# Makes a folder of links to the named programs, for use as PATH. Wrappers such as ccache's would not work there.
link_programs() {
    local program
    mkdir -p "$1"
    for program in "${@:2}"; do
        ln -sf "$(command -pv "$program" || command -v "$program")" "$1/"
    done
}

basic_programs=(make sh bash env awk sed grep find sort tr cut tail head cat cmp od sha256sum uname id realpath
    dirname basename mkdir rmdir rm mv cp ln touch install)

list_files() { (cd "$1" && find . ! -type d | sort); }

fits() { "$@" | tee output && grep -Fx 'b = 0.5015 +- 0.0083' output; }

on_ranks() {
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "${MPIRUN:-mpirun}" --host localhost --oversubscribe \
        --bind-to none --timeout 120 --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none \
        --mca oob_tcp_if_include lo --mca plm isolated -np "$@"
}

fits_on_ranks() { on_ranks 2 "$1" | tee output && grep -F 'b = 0.50' output; }

# The library's state is beside optgpu_last_error, so each copy of the library defines that function.
has_one_library() {
    local file copies=0
    for file in "$1" $(ldd "$1" | awk '/liboptgpu/ { print $3 }'); do
        copies=$((copies + $(nm --defined-only "$file" | grep -c ' optgpu_last_error$' || true)))
    done
    ((copies == 1))
}

uses_shared_library() {
    ldd "$1" | grep -E "liboptgpu\.so\.[0-9]+ => $prefix/lib/"
    has_one_library "$1"
}

uses_static_library() {
    fails grep liboptgpu <<<"$(ldd "$1")"
    has_one_library "$1"
}

# Usage: configure WANTED PROGRAM..., as in CMakeLists.txt.
configure() {
    local IFS=';'
    cmake -S "$root/tests/install" -B . -DCMAKE_PREFIX_PATH="$prefix" -DEXAMPLES="$examples" -DWANTED="$1" \
        -DPROGRAMS="${*:2}"
}
