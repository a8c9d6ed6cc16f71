#!/bin/sh
# Packs the sources as BUILD/NAME.tar.gz. A checkout gives the same bytes each time. Usage: dist.sh NAME BUILD
set -eu

name=$1 build=$2
mkdir -p "$build"
list=$build/$name.files partial=$build/$name.partial
trap 'rm -f "$list" "$partial"' EXIT
if [ -e .git ] && git ls-files -z >"$list" 2>/dev/null; then
    [ -z "$(git status --porcelain)" ] || echo "Note: the archive has uncommitted edits, and no untracked files" >&2
    time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
else
    find .ci .clang-format .clang-tidy .gitignore LICENSE Makefile README.md bench docs examples include mk packaging \
        src tests tools ! -type d -print0 | LC_ALL=C sort -z >"$list"
    time=${SOURCE_DATE_EPOCH:-$(date +%s)}
fi
tar --create --file "$partial" --use-compress-program 'gzip -n' --transform "s|^|$name/|S" \
    --owner 0 --group 0 --numeric-owner --mode u+w,go-w,a+rX --mtime "@$time" --null --files-from "$list"
mv "$partial" "$build/$name.tar.gz"
echo "Built $build/$name.tar.gz"
