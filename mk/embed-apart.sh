#!/bin/sh
# Writes a C file with the text of one kernel, as optgpu_NAME_text. Usage: embed-apart.sh src/.../NAME.h FILE...
# The compilers do not know the FILEs, so these replace the lines that include them.
set -eu

kernel=$1
shift
echo "const char optgpu_$(basename "$kernel" .h)_text[] = {"
awk -v kernel="$kernel" -v apart=" $* " '
    function copy(file,    line, parts) {
        while ((getline line < file) > 0) {
            if (line ~ /^#include "/ && split(line, parts, "\"") && index(apart, " src/" parts[2] " "))
                copy("src/" parts[2])
            else
                print line
        }
        close(file)
    }
    BEGIN { copy(kernel) }' | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
