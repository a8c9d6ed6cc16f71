/* What the host gives the kernels that work on rows. Addresses are integers, so that both see one layout. */
#ifndef OPTGPU_NN_KERNEL_ARGUMENTS_H
#define OPTGPU_NN_KERNEL_ARGUMENTS_H

typedef struct {
    int64_t rows, width;
    int64_t x, ldx, y, ldy, weight, bias;
    float root_of_epsilon, per_element; /* 1 / width */
} layer_norm_arguments;

/* What a query has seen so far: its largest score, and the sum of exp(score - largest). The largest starts
 * finite, so that scores of minus infinity get the weight 0 and not NaN. */
typedef struct {
    float largest, total;
} running_softmax;

/* One block of keys for `items` heads. Each head has `slots` queries in the workspace, and those from `first`
 * on take part. The query in slot i sees the block's keys up to i + reach. */
typedef struct {
    int64_t items, slots, first, queries;
    int64_t keys, reach, head_size, is_first_block;
    int64_t scores, weights, ld; /* the weights have the inputs' type, and for floats are the scores' memory */
    int64_t sums, states;
} softmax_arguments;

/* Steps count elements. Those of k are also v's, and those of q also out's. */
typedef struct {
    int64_t q, k, v, out;
    int64_t heads, queries, keys, head_size;
    int64_t reach;                                     /* query i sees the keys up to i + reach */
    int64_t position_step, q_batch_step, k_batch_step; /* the heads of a position are neighbours */
    float scale, unused;
} attention_arguments;

#endif
