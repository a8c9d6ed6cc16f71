/* The largest magnitude in each column, and the sums of its scaled magnitudes and their squares. */
#include "linalg/kernel/head.h"

enum { LOADS = 8 };

KERNEL(SWEEP_THREADS) void survey_columns(survey_arguments args) {
    LOCAL_ARRAY real found[SWEEP_THREADS][SURVEY_RESULTS];
    const int column_lanes = 1 << args.column_bits, row_lanes = SWEEP_THREADS >> args.column_bits;
    const int thread = thread_in_group();
    const int row_lane = args.a.row_step == 1 ? thread % row_lanes : thread / column_lanes;
    const int column_lane = args.a.row_step == 1 ? thread / row_lanes : thread % column_lanes;
    const unsigned groups_across = (unsigned)((args.columns - 1) >> args.column_bits) + 1;
    const int64_t stretch = (unsigned)group_index() / groups_across;
    const int64_t column = (group_index() - stretch * groups_across) * column_lanes + column_lane;
    const int64_t end = least((stretch + 1) * args.stretch_rows, args.rows);

    real largest = 0, sum = 0, squares = 0;
    KEEP_ROLLED
    for (int64_t first = stretch * args.stretch_rows + row_lane; first < end; first += LOADS * row_lanes) {
        real values[LOADS];
        UNROLL_ON_GPU
        for (int i = 0; i < LOADS; i++)
            values[i] =
                *element_of(args.a, least(first + i * row_lanes, end - 1), least(column, args.columns - 1));
        UNROLL_ON_GPU
        for (int i = 0; i < LOADS; i++) {
            const int64_t row = first + i * row_lanes;
            const real size = row < end && IS_STORED(args.form, row, column) ? fabs(values[i]) : 0;
            const real scaled = size * args.scale.value;
            largest = real_max(largest, size);
            sum += scaled;
            squares += scaled * scaled;
        }
    }

    const int own = column_lane * row_lanes + row_lane;
    found[own][SURVEY_LARGEST] = largest;
    found[own][SURVEY_SUM] = sum;
    found[own][SURVEY_SQUARES] = squares;
    KEEP_ROLLED
    for (int apart = SWEEP_THREADS / 2; apart > 0; apart /= 2) {
        group_barrier();
        if (apart < row_lanes && row_lane < apart) {
            found[own][SURVEY_LARGEST] =
                real_max(found[own][SURVEY_LARGEST], found[own + apart][SURVEY_LARGEST]);
            found[own][SURVEY_SUM] += found[own + apart][SURVEY_SUM];
            found[own][SURVEY_SQUARES] += found[own + apart][SURVEY_SQUARES];
        }
    }
    if (row_lane == 0 && column < args.columns)
        for (int kind = 0; kind < SURVEY_RESULTS; kind++)
            PLAIN_POINTER(real, args.results)
    [(stretch * args.columns + column) * SURVEY_RESULTS + kind] = found[own][kind];
}
