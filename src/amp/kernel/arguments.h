/* What the host tells a kernel. Groups take whole tiles in turn; the elements before and after those, the
 * edges, are shared out one at a time. */
#ifndef OPTGPU_AMP_KERNEL_ARGUMENTS_H
#define OPTGPU_AMP_KERNEL_ARGUMENTS_H

enum { AMP_THREADS = 256, PACK_BYTES = 16 };

/* The sums of squares of a group. */
enum { SHIFTED_UP, UNSHIFTED, SHIFTED_DOWN, SHIFTS };

typedef struct {
    int64_t x, y, findings; /* addresses; the last two may be 0 */
    int64_t groups;
    int64_t head; /* elements before the first tile */
    int64_t tiles;
    int64_t tiled; /* their elements */
    int64_t edges;
    int64_t element_bytes, exponents; /* of x, for the check */
    int64_t factors[2];               /* each begins with a `real` */
} amp_arguments;

#endif
