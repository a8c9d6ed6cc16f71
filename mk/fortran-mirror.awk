# Writes the Fortran module that mirrors the given C headers. Usage: awk -v module=NAME -f this HEADER...
# Each constant keeps its name, and each function optgpu_f becomes optgpu_c_f. A declaration that has no rule
# here stops the build.

BEGIN {
    kind["int"] = "integer(c_int)"
    kind["int32_t"] = "integer(c_int32_t)"
    kind["int64_t"] = "integer(c_int64_t)"
    kind["float"] = "real(c_float)"
    kind["double"] = "real(c_double)"
    kind["char"] = "character(kind=c_char)"
    # gfortran 12 passes a wrong byte for most CHARACTER expressions that go by value.
    letter = "integer(c_signed_char)"
    # mpi.h is mirrored alone, and takes these from other headers.
    kind["optgpu_status"] = kind["int"]
    kind["optgpu_fit"] = "handle"
    # C does not say whether a pointer is to one element. These names are, unless they are const.
    one_result = "^(count|det|error|hints|k|log_abs|m|n|norm|outputs|overflow|rank|rcond|sign|support|type|value)$"
}

/^#define OPTGPU_[A-Z0-9_]+ / { constant($2, $3) }
/^#|^extern "C"|^}$/ { next }
{ text = text " " $0 }

END {
    gsub(/\/\*([^*]|\*+[^*\/])*\*+\//, " ", text)
    gsub(/ +/, " ", text)
    count = split(text, declarations, ";") - 1
    for (i = 1; i <= count; i++)
        learn_type(declarations[i])
    for (i = 1; i <= count; i++)
        if (declarations[i] !~ /MPI_Comm|^ ?typedef (struct|enum)/)
            procedure(declarations[i])
    print "! The C API, argument for argument. It is generated from the headers, which document it."
    print "module " module
    print "    use, intrinsic :: iso_c_binding, only: c_double, c_int"
    print "    implicit none"
    print "    private :: c_double, c_int"
    printf "%s", constants
    if (callbacks)
        printf "\n    abstract interface%s    end interface\n", callbacks
    printf "\n    interface%s    end interface\n", functions
    print "end module"
}

function fail(what) {
    print "fortran-mirror.awk has no rule for:" what > "/dev/stderr"
    exit 1
}

function constant(name, value,    type) {
    if (value ~ /^-?[0-9]+$/)
        type = "integer(c_int)"
    else if (value ~ /^"[^"]*"$/)
        type = "character(*)"
    else if (value ~ /^[0-9]+\.[0-9]*$/ && sub(/$/, "_c_double", value))
        type = "real(c_double)"
    else
        fail(" " name " = " value)
    constants = constants "    " type ", parameter :: " name " = " value "\n"
}

function learn_type(declaration,    words, members, pair, i, count) {
    split(declaration, words, " ")
    if (words[1] == "typedef" && words[2] == "struct") {
        if (declaration ~ /[{]/)
            fail(declaration)
        kind[words[3]] = "handle"
    } else if (words[1] == "typedef" && words[2] == "enum") {
        kind[words[3]] = kind["int"]
        gsub(/.*[{]|[}].*| /, "", declaration)
        count = split(declaration, members, ",")
        for (i = 1; i <= count; i++) {
            split(members[i], pair, "=")
            constant(pair[1], pair[2])
        }
    } else if (words[1] == "typedef" && match(declaration, /[(][*][a-z0-9_]+/)) {
        kind[substr(declaration, RSTART + 2, RLENGTH - 2)] = "type(c_funptr)"
    }
}

# Takes "const double *a" apart into the globals base, stars, name and is_const.
function parse(declarator,    words, count) {
    is_const = gsub(/const /, " ", declarator)
    stars = gsub(/[*]/, " ", declarator)
    count = split(declarator, words, " ")
    base = words[1] == "void" ? "handle" : kind[words[1]]
    name = words[2]
    if (count != 2 || !base || stars > 2 || (stars == 2 && base != "handle"))
        fail(" " declarator)
}

# An absent argument is NULL.
function dummy_argument() {
    if (base == "handle" && stars == 1)
        return "type(c_ptr), value :: " name
    if (base == "handle")
        return "type(c_ptr)" (is_const ? ", intent(in) :: " name "(*)" : " :: " name)
    if (stars == 0)
        return (base == kind["char"] ? letter : base) ", value :: " name
    if (is_const)
        return base ", intent(in), optional :: " name "(*)"
    return base ", optional :: " name (name ~ one_result ? "" : "(*)")
}

function procedure(declaration,    is_callback, parts, arguments, count, i, list, body, c_name, unit, block) {
    if ((is_callback = sub(/^ ?typedef/, "", declaration))) {
        sub(/[(][*]/, "", declaration)
        sub(/[)]/, "", declaration)
    }
    if (split(declaration, parts, /[()]/) != 3)
        fail(declaration)
    count = parts[2] == "void" ? 0 : split(parts[2], arguments, ",")
    for (i = 1; i <= count; i++) {
        parse(arguments[i])
        list = list (i == 1 ? "" : i % 6 == 1 ? ", &\n                " : ", ") name
        body = body "            " dummy_argument() "\n"
    }
    parse(parts[1])
    c_name = name
    sub(/^optgpu_/, "optgpu_c_", name)
    unit = base == "handle" && stars == 0 ? "subroutine" : "function"
    if (unit == "function")
        body = body "            " (stars ? "type(c_ptr)" : base) " :: " name "\n"
    # A text's length is needed in declarations, where only pure functions may be called.
    block = "\n        " (base == kind["char"] && stars ? "pure " : "") unit " " name "(" list ") &\n"
    block = block "                bind(c" (is_callback ? "" : ", name='" c_name "'") ")\n"
    block = block "            use, intrinsic :: iso_c_binding\n" body "        end " unit "\n"
    if (is_callback)
        callbacks = callbacks block
    else
        functions = functions block
}
