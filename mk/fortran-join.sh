#!/bin/sh
# Joins Fortran files into one. A *.real.f90 file comes once for each real kind, and a *.element.f90 file for
# the integer kinds too.
set -eu

# Arguments: the file, the type, its bits and BLAS's letter.
instantiate() {
    sed "s/@TYPE@/$2(@KIND@)/g; s/@KIND@/${2%eger}$3/g; s/@BITS@/$3/g; s/@P@/${4:-}/g" "$1"
    echo
}

for file; do
    case $file in *.element.f90) instantiate "$file" integer 32 && instantiate "$file" integer 64 ;; esac
    case $file in
    *.element.f90 | *.real.f90) instantiate "$file" real 32 s && instantiate "$file" real 64 d ;;
    *) cat "$file" && echo ;;
    esac
done
