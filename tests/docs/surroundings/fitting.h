#include <signal.h>

extern int64_t fits, points;
extern float *values;
extern const float *times, *curves;
extern float *parameters;
extern int32_t *states;
extern sig_atomic_t interrupted;
