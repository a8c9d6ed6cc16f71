#include "linalg/call.h"

#include <ctype.h>

static int64_t side_length(char side, const raw_arguments *x) {
    const int64_t shorter = smaller(x->m, x->n);
    if (side == 'u' || side == 'v') {
        const char job = x->letters[side == 'v'];
        return job == 'S' ? shorter : job != 'A' && job != 'V' ? 0 : side == 'u' ? x->m : x->n;
    }
    return side == 'm'   ? x->m
           : side == 'n' ? x->n
           : side == 'k' ? x->k
           : side == 's' ? shorter
           : side == 'l' ? larger(x->m, x->n)
                         : 1;
}

/* An operand carries 64-bit integers as the bits of doubles. */
static dense integer_bits(dense values) {
    const dense bits = copy_of(values);
    for (int64_t i = 0; i < bits.rows; i++)
        memcpy(&bits.at[i], &(int64_t){(int64_t)values.at[i]}, sizeof(int64_t));
    return bits;
}

static double integer_value(double bits) {
    int64_t value;
    memcpy(&value, &bits, sizeof value);
    return (double)value;
}

static void place_array(trial *t, const linalg_request *request, int i, bool on_device, placed_call *call) {
    const array_parameter *parameter = &linalg_signatures[request->routine].arrays[i];
    const size_t sides = strlen(parameter->sides);
    const dense given =
        parameter->holds_integers && request->in[i].at ? integer_bits(request->in[i]) : request->in[i];
    matrix *item = &call->items[i];
    *item = (matrix){.rows = side_length(parameter->sides[0], &call->raw),
                     .columns = sides == 2 ? side_length(parameter->sides[1], &call->raw) : 1,
                     .contents = ALL_NAN,
                     .values = given.at,
                     .on_device = on_device && sides > 0};
    REQUIRE(!given.at || (given.rows == item->rows && given.columns == item->columns));
    const bool empty = item->rows * item->columns == 0;
    operand *x = &call->operands[i];
    *x = (operand){.type = parameter->holds_integers ? OPTGPU_F64 : t->type,
                   .by_rows = sides == 2 && t->layout == OPTGPU_ROW_MAJOR,
                   .is_output = parameter->use != IS_READ && draw_below(t, 2),
                   .absent = (request->omitted >> i & 1) || (empty && draw_below(t, 2)),
                   .count = 1,
                   .items = item};
    operand_create(x, (spacing)draw_below(t, SPACING_COUNT), &t->seed);
    call->raw.array[i] = x->first;
    call->raw.ld[i] = empty && strpbrk(parameter->sides, "uv") && smaller(t->m, t->n) > 0 ? 1 : x->ld;
}

void place_call(trial *t, linalg_request request, placed_call *call) {
    const routine_signature *signature = &linalg_signatures[request.routine];
    call->routine = request.routine;
    call->raw = (raw_arguments){.ctx = test_context(),
                                .layout = t->layout,
                                .letters = {request.letters[0], request.letters[1]},
                                .m = request.in[0].rows,
                                .n = request.in[0].columns,
                                .scalar = request.scalar};
    for (int i = 0; signature->arrays[i].name; i++)
        if (strchr(signature->arrays[i].sides, 'k'))
            call->raw.k = signature->arrays[i].sides[0] == 'k' ? request.in[i].rows : request.in[i].columns;
    const int64_t placements[] = {0, -1, draw_below(t, 32), draw_below(t, 32)};
    const int64_t on_device = placements[draw_below(t, COUNT_OF(placements))];
    for (int i = 0; signature->arrays[i].name; i++)
        place_array(t, &request, i, on_device & (1 << i), call);
    for (int i = 0; i < 2; i++)
        if (draw_below(t, 2))
            call->raw.letters[i] = (char)tolower(call->raw.letters[i]);
    snprintf(t->latest_call, sizeof t->latest_call, "%s(%s) with k %d and device mask %d", signature->name,
             call->raw.letters, (int)call->raw.k, (int)(on_device & 31));
}

static int64_t bytes_in_use(void) {
    int64_t bytes = 0;
    REQUIRE_OK(optgpu_context_get_statistic(test_context(), OPTGPU_STAT_BYTES_IN_USE, &bytes));
    return bytes;
}

static dense take_array(operand *x, bool holds_integers) {
    const dense values = filled(x->items->rows, x->items->columns, 0);
    FOR_EACH_ENTRY (i, j, values) {
        const double value = operand_take(x, 0, i, j);
        AT(values, i, j) = holds_integers ? integer_value(value) : value;
    }
    return values;
}

linalg_outcome finish_call(trial *t, placed_call *call) {
    const int64_t before = bytes_in_use();
    linalg_outcome got = {.status = call_routine(call->routine, t->type, &call->raw)};
    got.index = optgpu_last_error_index();
    snprintf(got.message, sizeof got.message, "%s", got.status == OPTGPU_OK ? "" : optgpu_last_error());
    EXPECT(t, bytes_in_use() == before, "the pool lost %lld bytes", (long long)(bytes_in_use() - before));
    const array_parameter *parameters = linalg_signatures[call->routine].arrays;
    for (int i = 0; parameters[i].name; i++) {
        operand *x = &call->operands[i];
        operand_fetch(x);
        got.changed |= (unsigned)!operand_is_unchanged(x) << i;
        if (parameters[i].use != IS_READ)
            got.out[i] = take_array(x, parameters[i].holds_integers);
        EXPECT(t, operand_is_unchanged(x), "a stray write in or around %s", parameters[i].name);
    }
    release_arrays();
    return got;
}

linalg_outcome attempt_call(trial *t, linalg_request request) {
    const bool repeat = draw_below(t, 8) == 0;
    trial twin = *t;
    placed_call call;
    place_call(t, request, &call);
    const linalg_outcome got = finish_call(t, &call);
    if (repeat && got.status == OPTGPU_OK) {
        place_call(&twin, request, &call);
        const linalg_outcome again = finish_call(&twin, &call);
        for (int i = 0; i < MOST_PARAMETERS; i++)
            EXPECT(t, !got.out[i].at || same_entries(got.out[i], again.out[i]), "array %d differs on repeating",
                   i);
    }
    return got;
}

linalg_outcome perform_call(trial *t, linalg_request request) {
    const linalg_outcome got = attempt_call(t, request);
    expect_status(t, &got, OPTGPU_OK, ANY_INDEX);
    return got;
}

bool expect_status(const trial *t, const linalg_outcome *got, optgpu_status status, int64_t index) {
    return EXPECT(t, got->status == status && (index == ANY_INDEX || got->index == index),
                  "status %d at %lld (\"%s\"), not %d at %lld", (int)got->status, (long long)got->index,
                  got->message, (int)status, (long long)index);
}

void expect_refusal(const trial *t, linalg_outcome got, optgpu_status status, int64_t index) {
    if (expect_status(t, &got, status, index))
        EXPECT(t, got.changed == 0, "the arrays of mask %u changed despite \"%s\"", got.changed, got.message);
}
