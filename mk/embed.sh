#!/bin/sh
# Writes the C file behind src/gpu/embedded.h for the given files under src/.
set -eu

echo '#include "gpu/embedded.h"'
echo "const int optgpu_embedded_count = $#;"
echo "const char optgpu_embedded_digest[] = \"$(sha256sum "$@" | sha256sum | cut -c1-32)\";"
echo 'const char *const optgpu_embedded_names[] = {'
for file; do
    echo "\"${file#src/}\","
done
echo '};'
echo 'const char *const optgpu_embedded_texts[] = {'
for file; do
    echo '(const char *)(const unsigned char[]){'
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0},'
done
echo '};'
