/* Calls a Gpufit shared library that the user built, in the precision of the spots. */
#ifndef BENCH_GPUFIT_PEER_H
#define BENCH_GPUFIT_PEER_H

/* NULL for an empty path. */
void *gpufit_open(const char *path);

/* Takes a spot_work whose `peer` is the library. With `peer_bounds` it fits counts, from fp32 device arrays. */
void gpufit_run(void *work);

#endif
