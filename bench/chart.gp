# Draws the rows from chart.awk as an SVG. Usage: gnuplot -c chart.gp ROWS
rows = ARG1
set encoding utf8
set datafile separator tab

# A heading has half a row of space above it.
is_heading(unused) = strcol(3) eq ""
stats rows using (is_heading(0) ? 1.5 : 1) nooutput
height = STATS_sum
next_row(unused) = (y = ($0 == 0 ? 0 : y) + (is_heading(0) ? 1.5 : 1))

# The background is opaque, so that the chart is as legible on a dark page as on a light one.
set terminal svg size 760, 22 * (height + 1) font "sans-serif,13" noenhanced background "white"
set margins 0, 0, 0, 0
unset border
unset tics
unset key
set xrange [-0.48:1.42]
set yrange [height + 1:0]

plot rows using 4:(next_row(0)):(0):4:(y - 0.38):(y + 0.38):($6 > 0 ? 0x1F6FB2 : 0xA0A4A8) \
         with boxxyerror fillstyle solid noborder linecolor rgb variable, \
     "" using (-0.45):(next_row(0)):1 with labels left font "sans-serif Bold,15", \
     "" using (-0.45):(next_row(0)):2 with labels left, \
     "" using (-0.02):(next_row(0)):3 with labels right, \
     "" using ($4 + 0.02):(next_row(0)):5 with labels left
