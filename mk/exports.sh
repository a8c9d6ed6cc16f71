#!/bin/sh
# Writes the linker version script that exports only the functions which the given headers declare.
set -eu

echo '{ global:'
sed -nE 's/^([a-z].*[ *])?(optgpu_[a-z0-9_]+)\(.*/    \2;/p' "$@"
echo 'local: *; };'
