#include "optim/cpu/team.h"

#include "linalg/cpu/packed_vectors.h"
#include "optim/cpu/products.h"

#include <string.h>

enum {
    LEAST_PANEL_ROWS = 1024,
    /* BLAS adds this many rows in the job's precision before its sums join the totals. */
    MOST_PENDING_ROWS = 8192,
    /* From this many entries on, threads also share the clearing and the merging of their systems. */
    ENTRIES_PER_TASK = 4096
};

/* The padding keeps the columns out of each other's cache sets. */
static int panel_pitch(const row_team *team) { return team->panel_rows + LANES; }

static void lay_out(row_team *team, const fit_job *job, bool uses_lapack) {
    const int64_t n = team->n;
    for (team_member *member = team->members; member < team->members + team->size; member++) {
        tile_lay_out(&member->tile, job, &team->space);
        CARVE(&team->space, member->totals, SYSTEM_SIZE(n));
        CARVE(&team->space, member->triangle, SYSTEM_SIZE(n));
        CARVE(&team->space, member->spare, SYSTEM_SIZE(n));
    }
    if (uses_lapack) {
        CARVE(&team->space, team->lapack_space, wide_space_size(team->n));
        CARVE(&team->space, team->panel, (n + 1) * panel_pitch(team));
    }
}

bool team_init(row_team *team, const fit_job *job, int size, bool uses_lapack) {
    const int64_t panel_rows = round_up(LEAST_PANEL_ROWS, (int64_t)size * TILE);
    *team = (row_team){.n = job->model->parameter_count,
                       .size = size,
                       .members = aligned_alloc(VECTOR_BYTES, (size_t)size * sizeof *team->members),
                       .panel_rows = (int)round_up(smaller(job->points, panel_rows), TILE)};
    if (!team->members)
        return false;
    lay_out(team, job, uses_lapack);
    if (!allocate_measured(&team->space))
        return false;
    lay_out(team, job, uses_lapack);
    return true;
}

void team_release(row_team *team) {
    free(team->space.memory);
    free(team->members);
}

static bool wants_only_cost(const row_team *team) { return team->members->tile.first_column > 0; }

static bool suits_panel(const row_team *team) {
    if (!team->lapack_space || wants_only_cost(team))
        return false;
    /* LAPACK's QR is as fast as several threads without it: about one for each LEAST_WIDE_COLUMNS. */
    return team->request->careful ? team->size <= team->n / LEAST_WIDE_COLUMNS
                                  : wide_suits_products(team->n, team->size);
}

/* The first members, whose totals or triangles are in use. */
static int reducer_count(const row_team *team) {
    return wants_only_cost(team) ? 0 : team->uses_panel ? 1 : team->size;
}

static void for_pieces_of_system(const row_team *team, void (*task)(const row_team *team, int begin, int end)) {
    const int entries = SYSTEM_SIZE(team->n);
    if (team->size == 1 || entries <= ENTRIES_PER_TASK) {
        task(team, 0, entries);
        return;
    }
#pragma omp parallel for num_threads(team->size)
    for (int begin = 0; begin < entries; begin += ENTRIES_PER_TASK)
        task(team, begin, (int)smaller(begin + ENTRIES_PER_TASK, entries));
}

static void clear_piece(const row_team *team, int begin, int end) {
    for (team_member *member = team->members; member < team->members + reducer_count(team); member++) {
        if (team->request->careful)
            memset(member->triangle + begin, 0, (size_t)(end - begin) * sizeof *member->triangle);
        else
            memset(member->totals + begin, 0, (size_t)(end - begin) * sizeof *member->totals);
    }
}

void team_begin(row_team *team, const evaluation *request, bool only_cost) {
    for (team_member *member = team->members; member < team->members + team->size; member++) {
        member->cost = member->pull = 0;
        member->tile.first_column = only_cost ? team->n : 0;
        fill_reals(LANES, member->tile.loss_scales, (real)request->loss_scale);
        fill_reals(LANES, member->tile.loss_floors, (real)request->loss_floor);
        fill_reals(LANES, member->tile.count_units, (real)request->point_unit);
    }
    team->request = request;
    team->uses_panel = suits_panel(team);
    team->pending_rows = 0;
    for_pieces_of_system(team, clear_piece);
}

/* Fills whole vectors, with zeros after the last point. */
static void copy_column(tile_view view, real factor, int count, real *column) {
    for (int row = 0; row < rows_for(count); row++)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            column[row * LANES + lane] = factor * view.values[row * view.step + lane];
    for (int i = count; i % LANES != 0; i++)
        column[i] = 0;
}

/* A triangle takes its columns with their factors, and without those of fixed parameters. */
static void copy_tile(const row_tile *tile, const evaluation *request, int count, real *to, ptrdiff_t pitch) {
    const real *lower = request->lower, *upper = request->upper;
    for (int j = 0; j <= tile->n; j++) {
        const bool is_final = request->careful && j < tile->n;
        if (is_final && lower && lower[j] == upper[j])
            fill_reals(count, to + j * pitch, 0);
        else
            copy_column(tile->views[j], is_final ? tile->factors[j] : 1, count, to + j * pitch);
    }
}

static void add_cost(team_member *member, int count) {
    const row_tile *tile = &member->tile;
    if (!reweighs(tile->job)) {
        const real *residuals = tile->views[tile->n].values;
        member->cost += (double)dot_product(count, residuals, residuals);
        return;
    }
    for (int lane = 0; lane < LANES; lane++) {
        member->cost += (double)tile->losses[lane];
        member->pull += (double)tile->pulls[lane];
    }
}

static void sum_tile(team_member *member, int count) {
    row_tile *tile = &member->tile;
    for (int j = 0; j <= tile->n; j++) {
        if (tile->views[j].step == 0 || (count % LANES != 0 && tile->views[j].values != tile_room(tile, j))) {
            copy_column(tile->views[j], 1, count, tile_room(tile, j));
            tile->views[j] = (tile_view){tile_room(tile, j), LANES};
        }
    }
    add_products(tile->n + 1, tile->views, rows_for(count) * LANES, member->totals);
}

static bool cost_is_in_totals(const row_team *team) {
    return !team->request->careful && !wants_only_cost(team) && !reweighs(team->members->tile.job);
}

typedef struct {
    tile_maker *make;
    void *source;
    int64_t begin, end;
} row_range;

static void take_share(const row_team *team, int k, const row_range *rows) {
    team_member *member = &team->members[k];
    row_tile *tile = &member->tile;
    const int64_t share = round_up(divide_up(rows->end - rows->begin, team->size), TILE),
                  begin = rows->begin + k * share, end = smaller(begin + share, rows->end);
    for (int64_t first = begin; first < end; first += TILE) {
        const int count = (int)smaller(end - first, TILE);
        tile_bind(tile, team->request, first, count);
        rows->make(rows->source, k, tile, first, count);
        if (!cost_is_in_totals(team))
            add_cost(member, count);
        if (wants_only_cost(team))
            continue;
        if (team->uses_panel) {
            copy_tile(tile, team->request, count, team->panel + (first - rows->begin), panel_pitch(team));
        } else if (team->request->careful) {
            copy_tile(tile, team->request, count, tile->columns, TILE);
            triangle_add_block(team->n, member->triangle, count, tile->columns, TILE, member->spare);
        } else {
            sum_tile(member, count);
        }
    }
}

static void share_out(const row_team *team, const row_range *rows) {
    if (team->size == 1) {
        take_share(team, 0, rows);
        return;
    }
#pragma omp parallel for num_threads(team->size)
    for (int k = 0; k < team->size; k++)
        take_share(team, k, rows);
}

static void flush_products(row_team *team) {
    if (team->pending_rows > 0)
        wide_take_products(team->n, team->members->totals, team->lapack_space);
    team->pending_rows = 0;
}

static void reduce_panel(row_team *team, int count) {
    if (team->request->careful) {
        wide_add_block(team->n, team->members->triangle, count, team->panel, panel_pitch(team),
                       team->lapack_space);
        return;
    }
    wide_add_products(team->n, count, team->panel, panel_pitch(team), team->pending_rows == 0,
                      team->lapack_space);
    team->pending_rows += count;
    if (team->pending_rows >= MOST_PENDING_ROWS)
        flush_products(team);
}

void team_add_rows(row_team *team, tile_maker *make, void *source, int64_t begin, int64_t end) {
    const int64_t step = team->uses_panel ? team->panel_rows : end - begin;
    for (int64_t first = begin; first < end; first += step) {
        const row_range rows = {make, source, first, smaller(first + step, end)};
        share_out(team, &rows);
        if (team->uses_panel)
            reduce_panel(team, (int)(rows.end - first));
    }
}

static void merge_triangles(const row_team *team, real *system) {
    const int n = team->n;
    memcpy(system, team->members->triangle, (size_t)SYSTEM_SIZE(n) * sizeof *system);
    for (int k = 1; k < reducer_count(team); k++) {
        if (team->lapack_space)
            wide_add_triangle(n, system, team->members[k].triangle, team->lapack_space);
        else
            triangle_add_triangle(n, system, team->members[k].triangle);
    }
}

static void merge_piece(const row_team *team, int begin, int end) {
    double *totals = team->members->totals;
    real *system = team->request->system;
    for (int k = 1; k < reducer_count(team); k++) {
#pragma omp simd
        for (int entry = begin; entry < end; entry++)
            totals[entry] += team->members[k].totals[entry];
    }
#pragma omp simd
    for (int entry = begin; entry < end; entry++)
        system[entry] = (real)totals[entry];
}

static void merge_sums(row_team *team, real *system) {
    flush_products(team);
    for_pieces_of_system(team, merge_piece);
    sums_apply_factors(team->n, system, team->members->tile.factors);
}

void team_finish(row_team *team) {
    const int n = team->n;
    real *system = team->request->system;
    if (wants_only_cost(team))
        fill_reals(SYSTEM_SIZE(n), system, 0);
    else if (team->request->careful)
        merge_triangles(team, system);
    else
        merge_sums(team, system);
    double cost = 0, pull = 0;
    for (const team_member *member = team->members; member < team->members + team->size; member++) {
        cost += member->cost;
        pull += member->pull;
    }
    if (!cost_is_in_totals(team))
        system[AT(n, n)] = (real)cost;
    system[PULL(n)] = (real)pull;
}
