# Turns the saved outputs of the benchmarks into the rows of chart.gp. Their columns, with tabs between, are:
# hardware, a panel's title, a solver, its share of the panel's longest bar, its figure as printed, 1 for optgpu.

function begin_panel(heading, figure_unit) {
    end_panel()
    title = heading " (" (figure_unit == "ms" ? "shorter" : "longer") " is faster)"
    unit = figure_unit
}

function add_bar(solver, figure) {
    gsub(/^ +| +$/, "", solver)
    solvers[++bars] = solver
    figures[bars] = figure
    if (figure + 0 > longest)
        longest = figure + 0
    drawn[FILENAME]++
}

function end_panel(    i) {
    if (bars)
        printf "\t%s\t\t0\t\t0\n", title
    for (i = 1; i <= bars; i++)
        printf "\t\t%s\t%f\t%s %s\t%d\n", solvers[i], figures[i] / longest, figures[i], unit, solvers[i] ~ /^optgpu/
    bars = longest = 0
}

function field_before(word,    i) {
    for (i = 2; i <= NF; i++)
        if ($i == word)
            return $(i - 1)
}

function workload_in(line) {
    sub(/x/, "×", line)
    sub(/, /, " spots, ", line)
    return line
}

# cpu_long_fit names no hardware. It runs on the same machine as cpu_spots, which is read before it.
FNR == 1 && FILENAME ~ /_spots/ {
    end_panel()
    printf "%s\t\t\t0\t\t0\n", $0
}

# Only the first workload, which is the README's.
FILENAME ~ /gpu_spots/ {
    if (/ fits$/ && ++workloads == 1)
        workload = workload_in($0)
    if (workloads == 1 && /M fits\/s/) {
        if ($1 != arrays)
            begin_panel(workload ", " $1 " arrays", "million fits/s")
        arrays = $1
        add_bar($2 " " $3, field_before("M"))
    }
}

FILENAME ~ /cpu_spots/ {
    if (/ threads?$/)
        begin_panel(workload_in($0), "million fits/s")
    if (/M fits\/s/)
        add_bar($1 " " $2, field_before("M"))
}

FILENAME ~ /cpu_long_fit/ {
    if (/least CPU time/)
        points = sprintf("%d", $1)
    if (/^Within/)
        begin_panel("One fit of " points " points, to " $2 " standard errors, 1 thread", "ms")
    if (/^  .*[0-9]$/)
        add_bar(/ default / ? "optgpu default" : substr($0, 3, 24), $NF)
}

END {
    end_panel()
    for (i = 1; i < ARGC; i++)
        if (!drawn[ARGV[i]]) {
            print ARGV[i] " holds no timings" > "/dev/stderr"
            exit 1
        }
}
