# shellcheck shell=bash disable=SC2046,SC2154
# What `make install` and `make uninstall` do to files.

# sudo leaves a PATH without the user's compilers, and no CUDA_HOME.
sudo_make_install_copies_the_build_unchanged() {
    link_programs bin "${basic_programs[@]}" pkg-config
    touch before
    env -i PATH="$PWD/bin" SUDO_USER=user make -C "$root" BUILD="$build" install PREFIX="$prefix"
    fails grep . <<<"$(find "$build/configuration" "$build/src" "$build/shared" "$build"/*.a -newer before)"
    cmp "$build/liboptgpu.a" "$prefix/lib/liboptgpu.a"
}

# The preprocessor reads the headers here, so that this does not repeat mk/exports.sh.
declared_in() {
    cc -E -P -x c -include "$1" /dev/null $(pkg-config --cflags "$2") | grep -oE '\boptgpu_[a-z0-9_]+\(' | tr -d '(' |
        sort -u
}

exported_by() { nm -D --defined-only "$prefix/lib/$1" | awk '{ print $3 }' | sort; }

the_exports_are_exactly_the_public_functions() {
    declared_in optgpu.h optgpu >core
    grep -x optgpu_curve_fit core
    diff core <(exported_by liboptgpu.so)
    readelf -d "$prefix/lib/liboptgpu.so" | grep -F "soname: [liboptgpu.so.$(pkg-config --modversion optgpu | cut -d. -f1)]"
    readelf -d "$prefix/lib/liboptgpu.so" | grep NODELETE
    if is_installed optgpu-mpi; then
        diff <(declared_in optgpu/mpi.h optgpu-mpi | grep -vxFf core) <(exported_by liboptgpu_mpi.so)
    fi
}

no_installed_text_names_the_sources() {
    grep -rlF "$prefix" "$prefix/lib/pkgconfig"
    fails grep -rIF -e "$root/" -e "$scratch/source" -e "$build/" "$prefix"
    fails grep -rIE '@[A-Z_]+@' "$prefix"
}

the_installed_program_fits() {
    [ -f "$build/optgpu-fit" ] || skip "optgpu-fit was not built"
    "$prefix/bin/optgpu-fit" "$prefix/share/doc/optgpu/examples/optim/decay.csv" 'y = a*exp(-b*x)+c' \
        --start a=1,b=0.5,c=0 | grep -E '^ +b +0\.501'
}

the_man_page_has_every_option() {
    [ -f "$build/optgpu-fit" ] || skip "optgpu-fit was not built"
    grep -oP '\{"\K[a-z-]+(?=", [a-z]+_argument)' "$root/tools/options.c" | sed 's/^/--/' | sort >known
    "$prefix/bin/optgpu-fit" --help | grep -oE -- '--[a-z-]+' | sort -u | diff known -
    grep -A1 -Ex '\.T[PQ]' "$prefix/share/man/man1/optgpu-fit.1" | sed 's/\\-/-/g' | grep -oE -- '--[a-z-]+' | sort |
        diff known -
}

destdir_and_libdir_are_honoured() {
    local stage="$PWD/a staging folder" place=$PWD/opt
    (umask 077 && make_here install DESTDIR="$stage" PREFIX="$place/" LIBDIR="$place/lib64")
    fails test -e "$place"
    diff <(list_files "$stage$place") <(list_files "$prefix" | sed 's|^\./lib/|./lib64/|' | sort)
    fails grep -rIF "a staging folder" "$stage"
    fails grep . <<<"$(find "$stage" ! -perm -044)"
    mv "$stage$place" "$place"
    cc "$examples/first_fit.c" $(PKG_CONFIG_PATH=$place/lib64/pkgconfig pkg-config --cflags --libs optgpu)
    ldd a.out | grep -F "$place/lib64/liboptgpu.so"
    fits ./a.out

    make_here install DESTDIR="$stage" PREFIX=/usr
    fails grep rpath "$stage/usr/lib/pkgconfig/optgpu.pc"
    make_here install DESTDIR="$stage" PREFIX=/opt RPATH=no
    fails grep rpath "$stage/opt/lib/pkgconfig/optgpu.pc"
    make_here uninstall DESTDIR="$stage" PREFIX=/usr
    make_here uninstall DESTDIR="$stage" PREFIX=/opt
    fails grep . <<<"$(find "$stage" ! -type d)"
}

# The prefix is itself called optgpu, but is not the library's to remove.
uninstall_removes_only_what_was_installed() {
    mkdir -p optgpu/{bin,include,lib/{cmake,pkgconfig},share/{doc,man/man1}}
    touch optgpu/lib/liboptgpu_of_another.a
    find optgpu | sort >before
    make_here install PREFIX="$PWD/optgpu"
    make_here install PREFIX="$PWD/optgpu"
    make_here uninstall PREFIX="$PWD/optgpu"
    find optgpu | sort | diff before -

    make_here install PREFIX="$PWD/optgpu"
    touch optgpu/include/optgpu/own.h
    make -s -C "$root" BUILD="$PWD/no-build" uninstall PREFIX="$PWD/optgpu"
    diff <(list_files optgpu) <(printf './%s\n' include/optgpu/own.h lib/liboptgpu_of_another.a)
    make_here uninstall PREFIX="$PWD/optgpu" | grep 'Nothing to remove'
}

unusable_folders_are_refused() {
    local goal stage=$PWD/stage/
    for goal in install uninstall; do
        fails_with "PREFIX is '/a b', but pkg-config cannot" make_here $goal DESTDIR="$stage" PREFIX='/a b'
        fails_with "PREFIX is '/a'b', but pkg-config cannot" make_here $goal DESTDIR="$stage" PREFIX="/a'b"
        fails_with "LIBDIR is '/a,b', but pkg-config cannot" make_here $goal DESTDIR="$stage" LIBDIR=/a,b
        fails_with "must be an absolute path" make_here $goal DESTDIR="$stage" PREFIX=relative
        fails_with "did not expand the ~" make_here $goal DESTDIR="$stage" LIBDIR='~/lib'
    done
    fails test -e "$stage"
    touch file
    fails_with "a folder of your own" make_here install PREFIX="$PWD/file/prefix"
}
