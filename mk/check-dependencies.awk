# Checks the #include lines of the given files against the table in docs/architecture.md.

BEGIN {
    # Each folder of src/ may also use the public headers, and whatever those beside it here may use.
    may_use("core", "")
    may_use("gpu", "core")
    may_use("gemm", "gpu")
    may_use("amp", "gpu")
    may_use("linalg", "gemm")
    may_use("model", "core")
    may_use("optim", "amp linalg model")
    may_use("nn", "gemm")
    may_use("minpack", "core")
    may_use("mpi", "optim")
}

function may_use(folder, others,    names, i) {
    usable[folder] = " " folder " "
    for (i = split(others, names); i > 0; i--)
        usable[folder] = usable[folder] usable[names[i]]
}

function refuse(reason) {
    printf "%s:%d: %s\n", FILENAME, FNR, reason > "/dev/stderr"
    failed = 1
}

FNR == 1 {
    split(FILENAME, place, "/")
    if (place[1] == "src" && !(place[2] in usable))
        refuse("mk/check-dependencies.awk does not say what src/" place[2] " may use")
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, pieces, /["<>]/)
    header = pieces[2]
    folder = substr(header, 1, index(header, "/") - 1)
    if (header ~ /^\.?\/|\.\.\//)
        refuse(header " is named by a path that hides its folder")
    else if (place[1] == "include" && folder != "optgpu" && header !~ /^std[a-z]+\.h$/ &&
             FILENAME " " header != "include/optgpu/mpi.h mpi.h")
        refuse("a public header may not need " header)
    else if (place[1] != "src" && folder in usable)
        refuse(place[1] " may use only the public API, not " header)
    else if (folder in usable && !index(usable[place[2]], " " folder " "))
        refuse("src/" place[2] " may not use " header)
}

END { exit failed }
