/* Runs a program over a tile of rows, each one vector of lanes wide. Lanes hold different fits at one point,
 * or neighbouring points of one fit. */
#ifndef OPTGPU_MODEL_MACHINE_H
#define OPTGPU_MODEL_MACHINE_H

#include "core/host_prelude.h"
#include "model/program.h"
#include "model/table.h"

#include <stddef.h>

/* With 32 rows a typical formula's values stay in the first-level cache. */
enum { VECTOR_BYTES = 64, LANES = VECTOR_BYTES / sizeof(real), TILE_ROWS = 32, TILE = TILE_ROWS * LANES };

/* Row r of a value begins at values + r * step. A hoisted value has step 0. */
typedef struct {
    const real *values;
    ptrdiff_t step;
} tile_view;

typedef struct {
    const program *code;
    const model_table *tables;
    real *storage;
    tile_view *views; /* one for each instruction */
} machine;

#define machine_init VARIANT(optgpu_machine_init)
#define machine_release VARIANT(optgpu_machine_release)
#define machine_hoist VARIANT(optgpu_machine_hoist)
#define machine_run VARIANT(optgpu_machine_run)

bool machine_init(machine *m, const program *code, const model_table *tables);
void machine_release(machine *m);

/* `parameters` holds LANES values for each parameter. */
void machine_hoist(machine *m, const real *parameters);

/* inputs[k] holds `rows` rows of input k, for at most TILE_ROWS rows. */
void machine_run(machine *m, const real *const *inputs, int rows);

/* Column j of the Jacobian without its factor; the residual follows the last column. */
INLINE tile_view machine_column(const machine *m, int j) { return m->views[m->code->row[j]]; }

/* That factor, for each lane. */
INLINE const real *machine_factors(const machine *m, int j) { return m->views[m->code->factors[j]].values; }

#endif
