#!/bin/sh
# Prints the flags with which any compiler links the OpenMP runtime of the given one. -fopenmp would mean each
# compiler's own. Usage: openmp-libs.sh COMPILER...
set -eu

link_command() { "$@" -### -x c /dev/null 2>&1 | tail -n 3 | tr -d '"' | tr ' ' '\n'; }

link_command "$@" -fopenmp | grep -Ex -- '-L.*|-l[gi]?omp5?' | awk -v usual="$(link_command "$@" | grep -- ^-L)" '
    BEGIN { split(usual, flags, "\n"); for (i in flags) is_usual[flags[i]] = 1 }
    /^-l/ { runtime = $0 }
    /^-L/ && !is_usual[$0] { folders = folders $0 " -Wl,-rpath," substr($0, 3) " " }
    END { print runtime ? folders runtime " -pthread" : "-fopenmp" }'
