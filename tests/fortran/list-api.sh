#!/bin/sh
# Lists the API twice: as the C compiler reads the headers, and as gfortran reads the modules. Neither list uses
# the generator. Usage: list-api.sh FORTRAN_FOLDER OUTPUT_FOLDER
set -eu

modules=$1
out=$2
mkdir -p "$out"
compile_c() { $FC -x c -Iinclude "$@"; }

# One stand-in for MPI's header lets optgpu/mpi.h be read anywhere.
echo 'typedef void *MPI_Comm;' >"$out/mpi.h"
headers=$(printf '#include <%s>\n' optgpu.h optgpu/mpi.h)

# Leaves "name result argument..." of each prototype, with what a register or a pointer's target holds.
signatures() {
    sed -E 's|/\*[^*]*\*/||g; s/(const|extern|signed) //g; s/int \(\*\w+\)\(\)/void */g; s/\((void)?\)/()/
            s/optgpu_\w+_fn/void */g; s/optgpu_(context|model|fit|request|amp_scaler|sparse) \*/void */g
            s/\*+/*/g; s/^ *(\w+) (\*?)(\w+) *\((.*)\);/\3 \1 \2, \4,/' |
        sed -E 's/^(\w+) \w+ \*/\1 void */; s/ optgpu_\w+/ int/g; s/int64_t/long/g; s/int32_t/int/g; s/ \*/*/g
                s/(\b(int|long|float|double|char|void)\*?) ?\w*,/\1,/g; s/ +/ /g' |
        grep '^optgpu_' | grep -Ev '^optgpu_(c_|lmd)|MPI_Comm' | sort -u
}

names=$({
    echo "$headers" | compile_c -I"$out" -E -P - | grep -o 'OPTGPU_\w*'
    echo "$headers" | compile_c -I"$out" -E -dM - | awk '$2 ~ /^OPTGPU_/ && NF > 2 {print $2}'
} | sort -u)
echo "$headers" | compile_c -I"$out" -fsyntax-only -aux-info "$out/prototypes.txt" -
signatures <"$out/prototypes.txt" >"$out/functions.txt"

compile_c -I"$out" - -o "$out/show-c" <<END
$headers
#include <stdio.h>
#define SHOW(x) printf(_Generic(x, int: "%s %d\n", double: "%s %#.17g\n", char *: "%s %s\n"), #x, x);
int main(void) { $(echo "$names" | sed 's/.*/SHOW(&)/') }
END

{
    sed 's/ .*//; s/^optgpu_/optgpu_c_/; /_mpi_/s/^/use optgpu_mpi, only: /; /_mpi_/!s/^/use optgpu, only: /' \
        "$out/functions.txt"
    echo 'use optgpu' && echo 'implicit none'
    echo "$names" | sed "s/.*/print '(a, 1x, g0)', '&', &/" && echo end
} >"$out/show.f90"
[ -e "$modules/optgpu_mpi.mod" ] || sed -i /optgpu_mpi/d "$out/show.f90"

# A name that the module lacks shows as the compiler's complaint.
{
    $FC -I"$modules" "$out/show.f90" -o "$out/show-fortran" 2>&1 && "$out/show-fortran"
    $FC -fsyntax-only -fc-prototypes -J"$out" "$modules"/*_mirror.f90 | signatures
    grep -o "'OPTGPU_\(IN\|OUT\)_\w*'" "$modules/optgpu.f90" | sort
} >"$out/api-of-fortran.txt"
{
    "$out/show-c"
    cat "$out/functions.txt"
    sed -En "/enum optgpu_(in|out)put /,/^}/s/^ *(OPTGPU_\w+) =.*/'\1'/p" include/optgpu/fit.h | sort
} >"$out/api-of-c.txt"
rm -f "$out"/*_mirror.mod
