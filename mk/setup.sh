#!/bin/sh
# Installs whichever of the base packages, and of those named as arguments, are missing.
# The arguments test-level-zero and test-threads stand for the packages which those targets need.
set -eu

required="gcc gfortran libc6-dev pkg-config libopenblas-dev liblapacke-dev libcunit1-dev libcminpack-dev libcsv-dev libjansson-dev libglib2.0-dev libblas-test libgsl-dev locales"
# Any other MPI will do for the library.
command -v mpicc >/dev/null || required="$required libopenmpi-dev openmpi-bin"
# Installing gnuplot-nox would remove any other build of gnuplot.
command -v gnuplot >/dev/null || required="$required gnuplot-nox"
for argument; do
    case $argument in
    test-level-zero) required="$required libze-dev intel-opencl-icd ocl-icd-opencl-dev pocl-opencl-icd llvm-spirv-15 libigc-dev" ;;
    test-threads) required="$required clang libomp-dev libclang-rt-dev" ;;
    *) required="$required $argument" ;;
    esac
done

is_installed() { [ "$(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }

# Older releases have no libze-dev, and the build does without it.
find_missing() {
    missing=
    for package in $required $(apt-cache show libze-dev >/dev/null 2>&1 && echo libze-dev); do
        is_installed "$package" || missing="$missing $package"
    done
}

find_missing
[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "make setup needs Debian or Ubuntu. Install your system's equivalents of:$missing" >&2
    exit 1
fi
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
find_missing
echo "Installing$missing"
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
