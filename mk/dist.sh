#!/bin/sh
# Packs the sources as BUILD/NAME.tar.gz. A checkout gives the same bytes each time. Usage: dist.sh NAME BUILD
set -eu

name=$1 build=$2
mkdir -p "$build"
if [ -e .git ] && git ls-files -z >"$build/$name.files" 2>/dev/null; then
    time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
else
    find . \( -name .git -o -path ./build -o -samefile "$build" \) -prune -o ! -type d -printf '%P\0' |
        LC_ALL=C sort -z >"$build/$name.files"
    time=${SOURCE_DATE_EPOCH:-$(date +%s)}
fi
tar --create --file "$build/$name.tar.gz" --use-compress-program 'gzip -n' --transform "s|^|$name/|S" \
    --owner 0 --group 0 --numeric-owner --mode u+w,go-w,a+rX --mtime "@$time" --null --files-from "$build/$name.files"
rm "$build/$name.files"
echo "Built $build/$name.tar.gz"
