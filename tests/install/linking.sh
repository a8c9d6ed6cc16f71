# shellcheck shell=bash disable=SC2046,SC2086,SC2154
# Programs that are built against the installation in $prefix.

a_c_program_fits_through_pkg_config() {
    cc "$examples/first_fit.c" $(pkg-config --cflags --libs optgpu)
    fits ./a.out
    uses_shared_library a.out
}

a_cxx_program_fits_through_pkg_config() {
    needs_programs c++
    c++ -Wall -Wextra -Wpedantic -Werror "$root/tests/install/first_fit.cpp" $(pkg-config --cflags --libs optgpu)
    fits ./a.out
}

a_fortran_program_fits_through_pkg_config() {
    needs_parts optgpu-fortran
    "${FC:-gfortran}" "$examples/first_fit.f90" $(pkg-config --cflags --libs optgpu-fortran)
    fits ./a.out
    uses_shared_library a.out
}

a_static_program_needs_no_gpu_library() {
    cc "$examples/first_fit.c" $(pkg-config --cflags optgpu) $(pkg-config --variable=static_libs optgpu)
    uses_static_library a.out
    ldd a.out >needs
    grep libopenblas needs
    fails grep -E 'lib(cu|nv|ze_|ocloc|OpenCL|mpi)' needs
    fits ./a.out
}

a_fully_static_program_fits() {
    [ -f "$(cc -print-file-name=liblapacke.a)" ] || skip "there is no static LAPACKE"
    cc -static "$examples/first_fit.c" $(pkg-config --cflags --static --libs optgpu)
    OPTGPU_DEVICE=cpu fits ./a.out
}

the_fortran_source_compiles_alone() {
    needs_programs "${FC:-gfortran}"
    "${FC:-gfortran}" "$prefix/share/optgpu/fortran/optgpu.f90" "$examples/first_fit.f90" $(pkg-config --libs optgpu)
    fits ./a.out
}

programs_fit_through_cmake() {
    needs_programs cmake
    local programs=(c_shared:first_fit.c:optgpu c_static:first_fit.c:optgpu_static) program
    if is_installed optgpu-fortran; then
        programs+=(fortran_shared:first_fit.f90:fortran fortran_static:first_fit.f90:fortran_static)
    fi
    configure "$(pkg-config --modversion optgpu);EXACT" "${programs[@]}"
    cmake --build .
    for program in "${programs[@]%%:*}"; do
        fits "./$program"
        "uses_${program#*_}_library" "$program"
    done
}

cmake_refuses_two_libraries_and_other_versions() {
    needs_programs cmake
    local version
    version=$(pkg-config --modversion optgpu)
    fails_with OPTGPU_LINKAGE configure "" mixed:first_fit.c:optgpu:optgpu_static
    fails_with "version: $version" configure "${version%.*}.999"
    fails_with "version: $version" configure $((${version%%.*} + 1))
    fails_with "no component other" configure "COMPONENTS;other"
    configure "${version%.*}"
}

# Usage: check_mpi_program COMPILER SOURCE PACKAGES. Debian's gcc drops unneeded libraries, and its clang does not.
check_mpi_program() {
    local choice
    for choice in --as-needed --no-as-needed; do
        "$1" "$examples/$2" -Wl,$choice $(pkg-config --cflags --libs $3)
        uses_shared_library a.out
    done
    fits_on_ranks ./a.out
}

mpi_programs_hold_one_library_in_either_order() {
    needs_parts optgpu-mpi
    needs_programs "${MPIRUN:-mpirun}"
    check_mpi_program cc mpi_fit.c "optgpu optgpu-mpi"
    check_mpi_program cc mpi_fit.c "optgpu-mpi optgpu"
}

fortran_mpi_programs_hold_one_library_in_either_order() {
    needs_parts optgpu-mpi optgpu-fortran
    needs_programs mpifort "${MPIRUN:-mpirun}"
    check_mpi_program mpifort mpi_fit.f90 "optgpu-fortran optgpu-mpi"
    check_mpi_program mpifort mpi_fit.f90 "optgpu-mpi optgpu-fortran"
}

# Its messages must arrive in liboptgpu.so, which the scenario of failures checks on every rank.
the_shared_mpi_library_has_no_state_and_reports_errors() {
    needs_parts optgpu-mpi
    needs_programs "${MPIRUN:-mpirun}"
    objdump -t "$prefix/lib/liboptgpu_mpi.so" | awk '/ \.t?(data|bss)\t/ { print $NF }' >variables
    grep __dso_handle variables
    fails grep -vE '^(\.t?data|\.t?bss|__dso_handle|__TMC_END__|__cpu_[a-z0-9]+|completed\.[0-9]+)$' variables
    cc -D_GNU_SOURCE -I"$root/src" -I"$examples" "$root"/tests/mpi/ranks/{main,problem,successes,failures}.c \
        "$examples/spot_data.c" $(pkg-config --cflags --libs optgpu-mpi)
    uses_shared_library a.out
    on_ranks 3 ./a.out failures | grep 'all ranks passed'
}

mpi_programs_fit_through_cmake() {
    needs_parts optgpu-mpi
    needs_programs cmake "${MPIRUN:-mpirun}"
    local programs=(c_shared:mpi_fit.c:optgpu:mpi c_static:mpi_fit.c:optgpu_static:mpi_static) program
    if is_installed optgpu-fortran && command -v mpifort; then
        programs+=(fortran_shared:mpi_fit.f90:fortran:mpi fortran_static:mpi_fit.f90:fortran_static:mpi_static
            reversed_shared:mpi_fit.f90:mpi:fortran reversed_static:mpi_fit.f90:mpi_static:fortran_static)
    fi
    configure "COMPONENTS;mpi" "${programs[@]}"
    cmake --build .
    for program in "${programs[@]%%:*}"; do
        fits_on_ranks "./$program"
        "uses_${program#*_}_library" "$program"
    done
    fails_with OPTGPU_LINKAGE configure "" mixed:mpi_fit.c:optgpu_static:mpi
}
