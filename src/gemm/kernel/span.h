/* What a set of addresses has in common, for the host and for kernels. */
#ifndef OPTGPU_GEMM_KERNEL_SPAN_H
#define OPTGPU_GEMM_KERNEL_SPAN_H

typedef struct {
    int64_t lowest, highest;
    int64_t bits; /* that any of them has */
} address_span;

INLINE address_span joined_spans(address_span a, address_span b) {
    const address_span joined = {a.lowest < b.lowest ? a.lowest : b.lowest,
                                 a.highest > b.highest ? a.highest : b.highest, a.bits | b.bits};
    return joined;
}

#endif
