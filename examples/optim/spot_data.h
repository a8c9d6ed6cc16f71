/* Simulated images of a Gaussian spot, as in single-molecule localisation. */
#ifndef SPOT_DATA_H
#define SPOT_DATA_H

#include <optgpu.h>
#include <stdbool.h>

#define SPOT_FORMULA "a*exp(-((x-x0)^2+(y-y0)^2)/(2*s^2))+b"
#define SPOT_PARAMETER_NAMES "a,x0,y0,s,b"
#define SPOT_NOISE 17.0
enum { SPOT_PARAMETERS = 5 };

typedef struct {
    double height;
    double background;
    bool counts; /* Poisson noise instead of normal noise of deviation SPOT_NOISE */
} spot_light;

/* All arrays have the type `type`. */
typedef struct {
    optgpu_type type;
    spot_light light;
    int side;
    int64_t element_bytes;
    int64_t count;
    int64_t points;
    void *x; /* one image's coordinates, which all share */
    void *y;
    void *pixels;
    void *truth;
    void *start;
} spot_data;

/* The truth is a = 500, the image's centre, s = side / 5 and b = 10, each times a factor from 0.9 to 1.1.
 * The start is the truth times another such factor. The same arguments always give the same data. */
bool spot_data_simulate(spot_data *spots, optgpu_type type, int side, int64_t count);
bool spot_data_simulate_in(spot_data *spots, optgpu_type type, int side, int64_t count, spot_light light);
void spot_data_release(spot_data *spots);

static inline double real_at(optgpu_type type, const void *values, int64_t index) {
    return type == OPTGPU_F64 ? ((const double *)values)[index] : (double)((const float *)values)[index];
}

static inline void set_real_at(optgpu_type type, void *values, int64_t index, double value) {
    if (type == OPTGPU_F64)
        ((double *)values)[index] = value;
    else
        ((float *)values)[index] = (float)value;
}

#endif
