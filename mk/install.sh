#!/bin/sh
# Copies what `make` built to $PREFIX and $LIBDIR under $DESTDIR, or removes it again.
# Usage: install.sh check | install PARTS | uninstall, where PARTS is the list that mk/install.mk writes.
set -euf
umask 022

refuse() {
    echo "$*" >&2
    exit 1
}

# `cc $(pkg-config ...)`, run paths and CMake's lists have no way to quote these.
check_folder() {
    case $2 in
    *[[:space:]]* | *[][\"\'\`\\\$\#%\&\|\;:,*?!\<\>\(\){}]*)
        refuse "$1 is '$2', but pkg-config cannot pass on blanks or any of \"'\`\\\$#%&|;:,*?!<>()[]{}" ;;
    /*) ;;
    *) refuse "$1 is '$2', but must be an absolute path" ;;
    esac
}

for folder in "${PREFIX?}" "$LIBDIR" "$DESTDIR"; do
    case $folder in
    '~'*) refuse "The shell did not expand the ~ in '$folder'; write \$HOME" ;;
    esac
done
check_folder PREFIX "$PREFIX"
case $LIBDIR in
/*) ;;
*) LIBDIR=$PREFIX/$LIBDIR ;;
esac
check_folder LIBDIR "$LIBDIR"
prefix=$(realpath -ms "$PREFIX" | sed 's|/$||')
libdir=$(realpath -ms "$LIBDIR")
if [ "$(realpath -m "$DESTDIR$prefix/include")" = "$(realpath include)" ]; then
    refuse "PREFIX is '$PREFIX', but installing there would overwrite the sources; choose another folder"
fi
manifest=$DESTDIR$prefix/share/optgpu/installed-files

part() { sed -n "s/^$1 //p" "$parts"; }
was_built() { part products | tr ' ' '\n' | grep -qFx "$1"; }
if_built() { if was_built "$1"; then echo "$2"; fi; }

# Files are listed before they are made, so that an interrupted installation can be removed too.
prepare() {
    mkdir -p "$DESTDIR${1%/*}"
    echo "$1" >>"$manifest"
    rm -f "$DESTDIR$1"
}

copy() {
    prepare "$3/${2##*/}"
    install -m "$1" "$2" "$DESTDIR$3"
}

link() {
    prepare "$2"
    ln -s "$1" "$DESTDIR$2"
}

fill_in() {
    prepare "$2/$1"
    sed "$substitutions" "packaging/$1.in" >"$DESTDIR$2/$1"
}

rpath_flag() {
    case $RPATH:$libdir in
    no:* | *:/lib | *:/lib64 | *:/lib/*-linux-gnu* | *:/usr/lib | *:/usr/lib64 | *:/usr/lib/*-linux-gnu*) ;;
    *) echo "-Wl,-rpath,\${libdir}" ;;
    esac
}

make_substitutions() {
    case $libdir in
    "$prefix"/*) libdir_from_prefix="\${prefix}${libdir#"$prefix"}" ;;
    *) libdir_from_prefix=$libdir ;;
    esac
    substitutions="
        s|@VERSION@|$version|g
        s|@ABI_VERSION@|${version%%.*}|g
        s|@RPATH_FLAG@|$(rpath_flag)|
        s|@LIBS@|$(part libs)|
        s|@LIBS_OF_OPENBLAS@|$(pkg-config --static --libs-only-l openblas 2>/dev/null | sed 's/-lgfortran/& -lquadmath/')|
        s|@MPI_INCLUDES@|$(part mpi-includes)|
        s|@MPI_LIBS@|$(part mpi-libs)|
        s|@FORTRAN_ARCHIVE@|$(if_built liboptgpu_fortran.a "\${libdir}/liboptgpu_fortran.a")|
        s|@INCLUDEDIR_FROM_LIBDIR@|$(realpath -m --relative-to "$DESTDIR$libdir" "$DESTDIR$prefix/include")|
        s|@LIBDIR@|$libdir_from_prefix|
        s|@PREFIX@|$prefix|"
}

install_product() {
    name=${1##*/}
    case $name in
    *.a) copy 644 "$1" "$libdir" ;;
    *.so.*)
        copy 755 "$1" "$libdir"
        link "$name" "$libdir/${name%%.*}.so.${version%%.*}"
        link "$name" "$libdir/${name%%.*}.so"
        ;;
    *.mod) copy 644 "$1" "$libdir/optgpu/fortran" ;;
    *.f90) copy 644 "$1" "$prefix/share/optgpu/fortran" ;;
    optgpu-fit)
        copy 755 "$1" "$prefix/bin"
        fill_in optgpu-fit.1 "$prefix/share/man/man1"
        ;;
    *) refuse "there is no place for $1" ;;
    esac
}

install_all() {
    version=$(part version)
    make_substitutions
    for product in $(part products); do
        install_product "${parts%/*}/$product"
    done
    for header in $(cd include && find . -name '*.h' -printf '/%P\n'); do
        if [ "$header" != /optgpu/mpi.h ] || was_built liboptgpu_mpi.a; then
            copy 644 "include$header" "$prefix/include${header%/*}"
        fi
    done
    for package in optgpu $(if_built liboptgpu_fortran.a optgpu-fortran) $(if_built liboptgpu_mpi.a optgpu-mpi); do
        fill_in "$package.pc" "$libdir/pkgconfig"
    done
    fill_in optgpu-config.cmake "$libdir/cmake/optgpu"
    fill_in optgpu-config-version.cmake "$libdir/cmake/optgpu"
    for page in LICENSE $(find docs -maxdepth 1 -type f); do
        copy 644 "$page" "$prefix/share/doc/optgpu"
    done
    for example in $(find examples/optim -maxdepth 1 -type f); do
        copy 644 "$example" "$prefix/share/doc/optgpu/examples/optim"
    done
}

# Folders such as bin/ belong to the prefix. Only optgpu's own go, once they are empty.
remove_installed() {
    files=$(cat "$manifest")
    for file in $files; do
        rm -f "$DESTDIR$file"
    done
    rm "$manifest"
    installed_libdir=$(echo "$files" | sed -n 's|/liboptgpu\.a$||p')
    : "${installed_libdir:=$libdir}"
    for folder in "$installed_libdir/optgpu/fortran" "$installed_libdir/optgpu" "$installed_libdir/cmake/optgpu" \
        "$prefix/share/optgpu/fortran" "$prefix/share/optgpu" "$prefix/include/optgpu" \
        "$prefix/share/doc/optgpu/examples/optim" "$prefix/share/doc/optgpu/examples" "$prefix/share/doc/optgpu"; do
        [ ! -d "$DESTDIR$folder" ] || rmdir --ignore-fail-on-non-empty "$DESTDIR$folder"
    done
}

refresh_loader_cache() {
    if [ -z "$DESTDIR" ] && [ "$(id -u)" = 0 ] && ldconfig -NXv 2>/dev/null | grep -q "^$libdir:"; then
        ldconfig
    fi
}

advise() {
    not_built=$(part not-built | sed 's/ /, /g; s/Level-Zero/Level Zero/')
    echo "Installed optgpu $version in $DESTDIR${prefix:-/}"
    [ -z "$not_built" ] || echo "  Left out, because \`make\` did not build them: $not_built"
    if [ -z "$DESTDIR" ] && [ "$(pkg-config --variable=pcfiledir optgpu 2>/dev/null)" != "$libdir/pkgconfig" ]; then
        echo "  For pkg-config to find it: export PKG_CONFIG_PATH=$libdir/pkgconfig"
    fi
}

case $1 in
install)
    parts=$2
    if ! mkdir -p "${manifest%/*}" "$DESTDIR$libdir" || [ ! -w "${manifest%/*}" ] || [ ! -w "$DESTDIR$libdir" ]; then
        refuse "Use sudo to install there, or choose a folder of your own, as in PREFIX=\$HOME/.local"
    fi
    # An earlier version's libraries must not remain beside this one's.
    [ ! -f "$manifest" ] || remove_installed
    mkdir -p "${manifest%/*}"
    install_all
    refresh_loader_cache
    advise
    ;;
uninstall)
    if [ -f "$manifest" ]; then
        remove_installed
        refresh_loader_cache
        echo "Removed optgpu from $DESTDIR${prefix:-/}"
    else
        echo "Nothing to remove: there is no $manifest"
    fi
    ;;
esac
