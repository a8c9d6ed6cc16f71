#include "nn/layer_types.h"

typedef struct {
    optgpu_type type;
    int64_t batch, heads, queries, keys, size;
    optgpu_mask mask;
    optgpu_head_order order;
    double scale;
    contents contents; /* of q and k */
    spacing spaced;
    int64_t on_device;      /* a bit for each of q, k, v and out */
    int64_t checked_one_in; /* unless 0, only so few queries are compared */
} attention_case;

typedef struct {
    const double *q, *k, *v, *out;
    double *weights;
} attention_values;

static int64_t row_start(const attention_case *c, int64_t item, int64_t position, int64_t positions) {
    return c->size * (c->order == OPTGPU_HEADS_OUTER
                          ? item * positions + position
                          : (item / c->heads * positions + position) * c->heads + item % c->heads);
}

/* An error in the logits changes the weights by the same share. Sums of QUARTERS have none. */
static void note_query(const attention_case *c, const attention_values *x, int64_t item, int64_t query,
                       worst_error *worst) {
    const int64_t last = c->mask == OPTGPU_MASK_NONE
                             ? c->keys
                             : query + (c->mask == OPTGPU_MASK_CAUSAL ? 0 : c->keys - c->queries);
    const int64_t seen = smaller(last + 1, c->keys), own = row_start(c, item, query, c->queries);
    double largest = -(double)INFINITY, total = 0, logit_size = 0;
    for (int64_t key = 0; key < seen; key++) {
        const double *k = x->k + row_start(c, item, key, c->keys);
        double logit = 0, size = 0;
        for (int64_t i = 0; i < c->size; i++) {
            logit += c->scale * x->q[own + i] * k[i];
            size += fabs(c->scale * x->q[own + i] * k[i]);
        }
        largest = fmax(largest, x->weights[key] = logit);
        logit_size = fmax(logit_size, c->contents == QUARTERS ? 0 : size);
    }
    for (int64_t key = 0; key < seen; key++)
        total += x->weights[key] = exp(x->weights[key] - largest);
    const double share = 2 * rounding_of(c->type) + 2e-6 +
                         4 * logit_size * rounding_of(c->type == OPTGPU_TF32 ? c->type : OPTGPU_F32);
    for (int64_t i = 0; i < c->size; i++) {
        double wanted = 0, size = 0;
        for (int64_t key = 0; key < seen; key++) {
            const double term = x->weights[key] / total * x->v[row_start(c, item, key, c->keys) + i];
            wanted += term;
            size += fabs(term);
        }
        note_error(worst, own + i, x->out[own + i], wanted, share * size + 2e-7);
    }
}

static void check_attention_on(optgpu_context *ctx, attention_case c, uint64_t *seed) {
    const int64_t items = c.batch * c.heads, q_size = items * c.queries * c.size,
                  k_size = items * c.keys * c.size;
    const operand *q = single_operand(c.type, (matrix){q_size, 1, c.contents, .on_device = c.on_device & 1},
                                      c.spaced, false, seed);
    const operand *k = single_operand(c.type, (matrix){k_size, 1, c.contents, .on_device = c.on_device & 2},
                                      c.spaced, false, seed);
    const operand *v =
        single_operand(c.type, (matrix){k_size, 1, .on_device = c.on_device & 4}, c.spaced, false, seed);
    operand *out = single_operand(c.type, (matrix){q_size, 1, ALL_NAN, .on_device = c.on_device & 8}, c.spaced,
                                  true, seed);
    REQUIRE_OK(optgpu_attention(ctx, c.type, c.order, c.mask, c.batch, c.heads, c.queries, c.keys, c.size,
                                c.scale, q->first, k->first, v->first, out->first));
    REQUIRE_OK(optgpu_synchronize(ctx));
    const attention_values x = {original_values(q), original_values(k), original_values(v), written_values(out),
                                host_array(c.keys * (int64_t)sizeof(double))};
    worst_error worst = {0};
    for (int64_t at = items * c.queries - 1; at >= 0; at -= larger(c.checked_one_in, 1))
        note_query(&c, &x, at / c.queries, at % c.queries, &worst);
    CHECK_WORST(worst, "%s, %ld x %ld heads of %ld, %ld queries, %ld keys, mask %d, order %d",
                type_name(c.type), c.batch, c.heads, c.size, c.queries, c.keys, (int)c.mask, (int)c.order);
    release_arrays();
}

static void check_attention(attention_case c, uint64_t *seed) { check_attention_on(test_context(), c, seed); }

/* Head sizes that are multiples of 8 can be fused on CUDA. */
TEST(attention_matches_fp64_for_every_mask_and_order) {
    static const int64_t sizes[] = {7, 8, 24, 33, 64, 72, 128, 131};
    uint64_t seed = 1;
    FOR_LAYER_TYPES (type) {
        for (int choice = 0; choice < (test_device_compiles_slowly() ? 6 : 48); choice++) {
            const optgpu_mask mask = (optgpu_mask)(choice % 3);
            const int64_t size = sizes[choice / 6], keys = draw(&seed, 65, 125);
            const int64_t queries = draw(&seed, 2, mask == OPTGPU_MASK_CAUSAL_AT_END ? keys : 150);
            check_attention((attention_case){type, draw(&seed, 1, 3), draw(&seed, 1, 3), queries, keys, size,
                                             mask, (optgpu_head_order)(choice / 3 % 2), 6 / sqrt((double)size),
                                             .spaced = choice % 5 == 4 ? SHIFTED : PACKED,
                                             .on_device = draw(&seed, 0, 15)},
                            &seed);
        }
    }
}

TEST(attention_carries_its_softmax_across_blocks_of_keys) {
    uint64_t seed = 2;
    for (optgpu_mask mask = OPTGPU_MASK_NONE; mask <= OPTGPU_MASK_CAUSAL_AT_END; mask++) {
        const int64_t queries = mask == OPTGPU_MASK_NONE ? 35 : mask == OPTGPU_MASK_CAUSAL ? 2101 : 1203;
        for (int variant = 0; variant < (test_device_compiles_slowly() ? 1 : 3); variant++)
            check_attention((attention_case){(optgpu_type)(OPTGPU_F32 + variant), 1, 2, queries, 2077,
                                             variant == 2 ? 16 : 5, mask, OPTGPU_HEADS_INNER, 4,
                                             .on_device = 15, .checked_one_in = 3},
                            &seed);
    }
}

/* The largest logits are near 1e4 with the first scale, and near 1e30 with the second. */
TEST(attention_is_finite_and_right_for_huge_logits) {
    uint64_t seed = 3;
    FOR_LAYER_TYPES (type) {
        for (int choice = 0; choice < 4; choice++)
            check_attention((attention_case){type, 2, 1, 31, 101, 24, (optgpu_mask)(choice % 2),
                                             .scale = choice < 2 ? 2048 : 0x1p97, .contents = QUARTERS},
                            &seed);
    }
}

TEST(blocks_of_logits_at_minus_infinity_get_no_weight) {
    enum { KEYS = 1100, QUERIES = 2, SIZE = 8 };
    uint64_t seed = 7;
    double ones[QUERIES * SIZE], *keys = TEST_ARRAY(double, KEYS *SIZE),
                                 *values = TEST_ARRAY(double, KEYS *SIZE);
    for (int i = 0; i < KEYS * SIZE; i++) {
        ones[i % COUNT_OF(ones)] = 1;
        keys[i] = i < 1030 * SIZE ? -(double)INFINITY : 0;
        values[i] = i < 1030 * SIZE ? 9 : 2;
    }
    for (optgpu_type type = OPTGPU_F32; type <= (test_device_compiles_slowly() ? OPTGPU_F32 : OPTGPU_F16);
         type++) {
        const operand *q =
            single_operand(type, (matrix){COUNT_OF(ones), 1, .values = ones}, PACKED, false, &seed);
        const operand *k = single_operand(type, (matrix){KEYS * SIZE, 1, .values = keys}, PACKED, false, &seed);
        const operand *v =
            single_operand(type, (matrix){KEYS * SIZE, 1, .values = values}, PACKED, false, &seed);
        operand *out =
            single_operand(type, (matrix){COUNT_OF(ones), 1, .contents = ALL_NAN}, PACKED, true, &seed);
        REQUIRE_OK(optgpu_attention(test_context(), type, OPTGPU_HEADS_OUTER, OPTGPU_MASK_NONE, 1, 1, QUERIES,
                                    KEYS, SIZE, 1, q->first, k->first, v->first, out->first));
        CHECK_CLOSE(written_values(out)[SIZE], 2.0, 1e-6);
        release_arrays();
    }
}

TEST(attention_takes_single_positions_and_any_scale) {
    static const attention_case cases[] = {
        {OPTGPU_F16, 2, 2, 19, 70, 8, .scale = 0},
        {OPTGPU_F16, 2, 2, 19, 70, 8, OPTGPU_MASK_CAUSAL, .scale = -3},
        {OPTGPU_F16, 2, 3, 1, 99, 16, OPTGPU_MASK_CAUSAL_AT_END, .scale = 1},
        {OPTGPU_F32, 2, 3, 1, 99, 16, OPTGPU_MASK_CAUSAL, .scale = 1},
        {OPTGPU_BF16, 3, 1, 9, 1, 16, .scale = 1},
        {OPTGPU_F32, 1, 1, 1, 1, 1, .scale = 1},
        {OPTGPU_F32, 1, 2, 9, 11, 1, .order = OPTGPU_HEADS_INNER, .scale = 1},
        {OPTGPU_BF16, 1, 2, 9, 11, 600, .scale = 0.2},
        {OPTGPU_F32, 3001, 2, 5, 6, 4, .order = OPTGPU_HEADS_INNER, .scale = 1},
        {OPTGPU_F16, 70001, 1, 3, 3, 8, OPTGPU_MASK_CAUSAL, .scale = 1}};
    uint64_t seed = 4;
    for (int i = 0; i < (test_device_compiles_slowly() ? 2 : COUNT_OF(cases)); i++)
        check_attention(cases[i], &seed);
}

TEST(attention_of_many_host_heads_is_right) {
    uint64_t seed = 5;
    check_attention((attention_case){OPTGPU_F32, 13, 5, 30, 90, 15, OPTGPU_MASK_CAUSAL, .scale = 1}, &seed);
    check_attention((attention_case){OPTGPU_F32, 1, 1, 700, 90, 15, OPTGPU_MASK_CAUSAL, .scale = 1}, &seed);
}

/* All scores of the first case would take 5 GB. */
TEST(long_sequences_need_a_bounded_workspace) {
    skip_without_gpu();
    if (test_device_compiles_slowly())
        SKIP("it is too long for an emulated device");
    static const attention_case cases[] = {
        {OPTGPU_F32, 2, 5, 11001, 11001, 16, OPTGPU_MASK_CAUSAL, OPTGPU_HEADS_INNER, .checked_one_in = 397},
        {OPTGPU_F32, 1, 1, 150001, 1100, 8, .checked_one_in = 97},
        {OPTGPU_F16, 3, 7, 2999, 3333, 64, OPTGPU_MASK_CAUSAL_AT_END, .checked_one_in = 97},
        {OPTGPU_BF16, 3, 7, 2999, 3333, 40, .order = OPTGPU_HEADS_INNER, .checked_one_in = 97},
        {OPTGPU_BF16, 3, 7, 1500, 1500, 128, OPTGPU_MASK_CAUSAL, .checked_one_in = 97}};
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    uint64_t seed = 6;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        attention_case c = cases[i];
        c.scale = 2;
        check_attention_on(ctx, c, &seed);
    }
    CHECK(peak_workspace(ctx) < 600 * MIB);
    optgpu_context_destroy(ctx);
}
