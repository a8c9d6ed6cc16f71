/* Reading a table, on the host and in kernels. */
#ifndef OPTGPU_MODEL_TABLE_H
#define OPTGPU_MODEL_TABLE_H

typedef struct {
    GLOBAL const real *values;
    int last; /* an index that a real holds exactly */
} model_table;

/* The position is rounded down and clamped to the ends. NaN is passed on. */
INLINE real look_up(model_table table, real position) {
    const real from_first = position > 0 ? position : 0;
    const real value = table.values[(int)real_min(from_first, (real)table.last)];
    return position != position ? position : value;
}

#endif
