# shellcheck shell=bash disable=SC2154
# Builds from the source archive and from a clone. Each ends with an installation in $prefix, and no sources.

unpack_archive() {
    make -s -C "$root" BUILD="$PWD" dist
    mkdir "$1"
    tar -xf optgpu-*.tar.gz -C "$1" --strip-components 1
}

# Without optimisation, and for one instruction set, these builds take a fraction of the time.
make_source() { make -C "$scratch/source" -j "$cores" WERROR=1 CFLAGS=-O0 DISPATCH=no "$@"; }

clang_builds_all_parts_without_warnings() {
    needs_programs clang
    unpack_archive "$scratch/source"
    touch "$scratch/source/a.out"
    make_source dist
    diff <(tar -tf optgpu-*.tar.gz | sort) <(tar -tf "$scratch"/source/build/optgpu-*.tar.gz | sort)
    make_source CC=clang install PREFIX="$prefix"
    rm -r "$scratch/source"
}

# The clone is of a new repository, because the checkout's may be absent, shallow or behind its files.
clone_sources() {
    unpack_archive origin
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm Sources
    rm -rf "$scratch/source"
    git clone -q "file://$PWD/origin" "$scratch/source"
}

# PATH has no nvcc, mpicc, gfortran or pkg-config, and the headers of the optional parts cannot be included.
make_bare() {
    env -i PATH="$scratch/bare/bin" CUDA_HOME="$scratch/bare" CPATH="$scratch/bare/include" ${SUDO_USER:+SUDO_USER=user} \
        make -C "$scratch/source" -j "$cores" WERROR=1 CFLAGS=-O0 DISPATCH=no "$@"
}

a_bare_machine_builds_without_warnings_and_says_what_is_left_out() {
    needs_programs git gcc
    clone_sources
    link_programs "$scratch/bare/bin" "${basic_programs[@]}" gcc as ld ar
    mkdir -p "$scratch/bare/include/level_zero"
    echo '#error absent' | tee "$scratch"/bare/include/{level_zero/ze_api,cuda,nvrtc,mpi,csv}.h
    make_bare install PREFIX="$PWD/bare" >output 2>errors || { cat errors && false; }
    fails grep -v '^+' errors # those lines are the shell's trace
    grep -F 'so set CUDA_HOME' output
    grep -F 'did not build them: CUDA, Level Zero, MPI, Fortran, optgpu-fit' output
    fails grep -E 'mpi|optgpu_fortran|optgpu-fortran|\.mod$|/bin/|/man/' <<<"$(list_files bare | grep -vE '/doc/|\.f90$')"
    test -f bare/share/optgpu/fortran/optgpu.f90
    prefix=$PWD/bare PKG_CONFIG_PATH=$PWD/bare/lib/pkgconfig a_c_program_fits_through_pkg_config
    fails grep . <<<"$(git -C "$scratch/source" status --porcelain)"
}

sudo_make_install_refuses_a_stale_build() {
    touch "$scratch/source/src/core/version.c"
    SUDO_USER=user fails_with "run \`make\` first" make_bare install PREFIX="$PWD/prefix"
    fails test -e prefix
    make_bare install PREFIX="$PWD/prefix" | grep -x 'CC src/core/version.c'
    SUDO_USER=user fails_with "run \`make\` first" make_bare install PREFIX="$PWD/prefix" CUDA=no
}

a_rebuild_keeps_every_setting() {
    touch "$scratch/source/src/core/version.c"
    fails_with "was built with CFLAGS WERROR" make -C "$scratch/source" install PREFIX="$PWD/prefix"
    local setting
    for setting in CPPFLAGS=-DMARK LDFLAGS=-L/mark; do
        make_bare BUILD="$PWD/other" "$PWD/other/src/core/version.o" "$setting" --trace | grep -F -e "${setting#*=}"
        grep -F -e "${setting#*=}" other/configuration
    done
}

the_sources_are_no_prefix() {
    fails_with "would overwrite the sources" make_bare install PREFIX="$scratch/source"
    test -f "$scratch/source/include/optgpu.h"
}

installing_less_removes_the_rest() {
    make_bare install PREFIX="$PWD/fresh"
    make_here install PREFIX="$PWD/used"
    make_bare install PREFIX="$PWD/used"
    diff <(list_files fresh) <(list_files used)
}

fortran_is_added_once_there_is_a_compiler() {
    needs_programs gfortran
    link_programs "$scratch/bare/bin" gfortran
    make_bare
    make_bare install PREFIX="$prefix"
    is_installed optgpu-fortran
    rm -rf "$scratch/source"
}
