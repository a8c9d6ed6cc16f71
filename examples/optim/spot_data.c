#include "spot_data.h"

#include "random.h"

#include <stdlib.h>

static void simulate_spot(const spot_data *spots, int side, int64_t index) {
    uint64_t seed = (uint64_t)index;
    uint64_t state = random_bits(&seed);
    double p[SPOT_PARAMETERS] = {spots->light.height, (side - 1) / 2.0, (side - 1) / 2.0, side / 5.0,
                                 spots->light.background};
    for (int j = 0; j < SPOT_PARAMETERS; j++) {
        p[j] *= random_between(&state, 0.9, 1.1);
        set_real_at(spots->type, spots->truth, index * SPOT_PARAMETERS + j, p[j]);
        set_real_at(spots->type, spots->start, index * SPOT_PARAMETERS + j,
                    p[j] * random_between(&state, 0.9, 1.1));
    }
    for (int64_t i = 0; i < spots->points; i++) {
        const double dx = real_at(spots->type, spots->x, i) - p[1],
                     dy = real_at(spots->type, spots->y, i) - p[2];
        const double value = p[0] * exp(-(dx * dx + dy * dy) / (2 * p[3] * p[3])) + p[4];
        set_real_at(spots->type, spots->pixels, index * spots->points + i,
                    spots->light.counts ? random_count(&state, value)
                                        : value + SPOT_NOISE * random_normal(&state));
    }
}

bool spot_data_simulate(spot_data *spots, optgpu_type type, int side, int64_t count) {
    return spot_data_simulate_in(spots, type, side, count, (spot_light){500, 10, false});
}

bool spot_data_simulate_in(spot_data *spots, optgpu_type type, int side, int64_t count, spot_light light) {
    const size_t bytes = type == OPTGPU_F64 ? sizeof(double) : sizeof(float);
    const size_t points = (size_t)side * (size_t)side;
    *spots = (spot_data){.type = type,
                         .light = light,
                         .side = side,
                         .element_bytes = (int64_t)bytes,
                         .count = count,
                         .points = (int64_t)points,
                         .x = calloc(points, bytes),
                         .y = calloc(points, bytes),
                         .pixels = calloc((size_t)count, points * bytes),
                         .truth = calloc((size_t)count, SPOT_PARAMETERS * bytes),
                         .start = calloc((size_t)count, SPOT_PARAMETERS * bytes)};
    if (!spots->x || !spots->y || !spots->pixels || !spots->truth || !spots->start) {
        spot_data_release(spots);
        return false;
    }
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++) {
            set_real_at(type, spots->x, (int64_t)row * side + column, column);
            set_real_at(type, spots->y, (int64_t)row * side + column, row);
        }
    }
#pragma omp parallel for
    for (int64_t index = 0; index < count; index++)
        simulate_spot(spots, side, index);
    return true;
}

void spot_data_release(spot_data *spots) {
    free(spots->x);
    free(spots->y);
    free(spots->pixels);
    free(spots->truth);
    free(spots->start);
    *spots = (spot_data){0};
}
