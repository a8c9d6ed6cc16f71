#!/bin/sh
# Records the ABI, or checks that it has only grown. Usage: abi.sh record|check RECORD FOLDER SHARED_LIBRARY...
#
# libabigail reads an outline of the libraries, made in FOLDER from their exports and the public headers. So they
# need no debug information, and none of their private types is seen.
set -eu

task=$1 record=$2 out=$3
shift 3
mkdir -p "$out"
# The type differs from one MPI to the next.
echo 'typedef struct mpi_communicator *MPI_Comm;' >"$out/mpi.h"
# Always gcc, because each compiler has its own names for the basic types.
preprocess() { gcc -E -P -Iinclude -I"$out" -include optgpu.h -include optgpu/mpi.h "$@" -x c /dev/null; }
preprocess >"$out/declarations"
preprocess -dM >"$out/macros"
nm -D --defined-only "$@" >"$out/exports"

{
    tr '\n;' ' \n' <"$out/declarations" | awk '
        NR == FNR { exported[$3]; next }
        # libabigail compares only what a symbol leads to, so each enum gets a variable. Functions see a stand-in,
        # since it would take any change to one as harmless if an enum in its signature had also grown.
        $1 == "typedef" && $2 == "enum" {
            match($0, /[{].*[}]/)
            print "enum values_of_" $NF, substr($0, RSTART, RLENGTH), "values_of_" $NF ";"
            print "typedef enum", $NF, "{ any_" $NF, "}", $NF ";"
            next
        }
        $1 == "enum" { print "#error a public enum needs a typedef, or its values cannot be recorded"; next }
        !match($0, /optgpu_[a-z0-9_]+\(/) { print $0 ";"; next }
        substr($0, RSTART, RLENGTH - 1) in exported { print $0, "{}" }
    ' "$out/exports" -
    # A macro becomes a variable whose name holds its value, unless a compatible release may change that.
    LC_ALL=C sort "$out/macros" | awk '$2 ~ /^OPTGPU_/ && NF > 2 {
        name = $2 ~ /^OPTGPU_VERSION(_MINOR|_PATCH)?$|_KEY_COUNT$/ ? $2 : substr($0, length("#define ") + 1)
        sub(/ /, "_is_", name)
        gsub(/-/, "minus", name)
        gsub(/[^A-Za-z0-9_]/, "_", name)
        print "char macro_" name ";"
    }'
} >"$out/outline.c"
(cd "$out" && gcc -g -w -shared -fPIC -nostdlib outline.c -o outline.so)

if [ "$task" = record ]; then
    abidw --no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --no-parameter-names \
        --no-write-default-sizes --type-id-style hash --out-file "$record" "$out/outline.so"
    echo "Recorded $record"
    exit
fi

compare() {
    abidiff --no-added-syms --no-architecture --no-default-suppression --no-show-locs "$@" "$record" \
        "$out/outline.so" >"$out/report" && return
    cat "$out/report" >&2
    echo "The ABI no longer matches $record. docs/architecture.md says what may change." >&2
    exit 1
}
compare
# A harmless change, such as a new const, would hide a harmful one in the same function.
printf '[suppress_variable]\nname_regexp = ^values_of_\n' >"$out/enums.suppressions"
compare --harmless --suppressions "$out/enums.suppressions"
