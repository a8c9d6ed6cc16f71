/* Bad arguments are refused by name, and nothing changes. */
#include "linalg/sound_request.h"

static void expect_named(trial *t, placed_call *call, const char *name) {
    const linalg_outcome got = finish_call(t, call);
    if (EXPECT(t, got.status == OPTGPU_INVALID_ARGUMENT, "a bad %s gives status %d", name, (int)got.status))
        EXPECT(t, strstr(got.message, name) && !got.changed,
               "a bad %s gives \"%s\" and changes the arrays of mask %u", name, got.message, got.changed);
}

/* `spoil` is an expression in x, the raw arguments. */
#define EXPECT_REFUSED(t, routine, name, spoil) \
    do { \
        placed_call call; \
        place_call(t, sound_request(t, routine), &call); \
        raw_arguments *x = &call.raw; \
        (spoil); \
        expect_named(t, &call, name); \
    } while (0)

static void run_on_each_orientation(void (*check)(trial *)) {
    run_trials(SHAPES({5, 5}, {7, 4}), BOTH_WAYS, ONLY(UNIFORM), check);
}

static void check_sound(trial *t) {
    FOR_EACH_TAKER (routine, TRANSPOSE, t) {
        linalg_request request = sound_request(t, routine);
        perform_call(t, request);
        if (routine == GETRS || routine == GESV || routine == POTRS) {
            request.in[index_of_b(routine)].columns = 0;
            const linalg_outcome got = perform_call(t, request);
            EXPECT(t, got.changed == (routine == GESV ? 3 : 0), "it changed the arrays of mask %u",
                   got.changed);
        }
    }
}

TEST(unspoilt_calls_succeed_even_without_right_hand_sides) { run_on_each_orientation(check_sound); }

static void check_options(trial *t) {
    const char *const names[TRANSPOSE + 1][2] = {
        [GETRS] = {"trans"},         [GECON] = {"norm"},          [POTRF] = {"uplo"},
        [POTRS] = {"uplo"},          [GESVD] = {"jobu", "jobvt"}, [SYEV] = {"jobz", "uplo"},
        [GEEV] = {"jobvl", "jobvr"}, [LANGE] = {"norm"}};
    FOR_EACH_TAKER (routine, TRANSPOSE, t) {
        EXPECT_REFUSED(t, routine, "ctx", x->ctx = NULL);
        EXPECT_REFUSED(t, routine, "layout", x->layout = (optgpu_layout)0);
        /* The last is a sound letter elsewhere. */
        const char letters[] = {'X', '\0', '\xce', *(routine == GESVD ? "V" : routine == GECON ? "F" : "A")};
        for (int i = 0; i < 2 && names[routine][i]; i++)
            for (int bad = 0; bad < COUNT_OF(letters); bad++)
                EXPECT_REFUSED(t, routine, names[routine][i], x->letters[i] = letters[bad]);
    }
    EXPECT_REFUSED(t, GESVD, "job", memcpy(x->letters, "Oo", 2));
    EXPECT_REFUSED(t, LSTSQ, "rcond", x->scalar = (double)NAN);
    if (t->m == t->n) {
        EXPECT_REFUSED(t, GECON, "anorm", x->scalar = -1);
        EXPECT_REFUSED(t, GECON, "anorm", x->scalar = (double)NAN);
    }
}

TEST(bad_contexts_layouts_letters_and_scalars_are_refused) { run_on_each_orientation(check_options); }

/* The leading dimensions grow too, so that only the side is at fault. */
static void set_side(raw_arguments *x, char side, int64_t length) {
    *(side == 'm' ? &x->m : side == 'n' ? &x->n : &x->k) = length;
    for (int i = 0; i < MOST_PARAMETERS; i++)
        x->ld[i] = larger(x->ld[i], length);
}

static void check_sides(trial *t) {
    const int64_t lengths[] = {-1, INT64_MIN, (int64_t)1 << 31, ((int64_t)1 << 32) + 4, INT64_MAX};
    FOR_EACH_TAKER (routine, TRANSPOSE, t) {
        for (const char *side = linalg_signatures[routine].sizes; *side; side++) {
            const char *name = *side == 'm' ? "m " : *side == 'n' ? "n " : routine == ORGQR ? "k " : "nrhs";
            for (int i = 0; i < COUNT_OF(lengths); i++)
                EXPECT_REFUSED(t, routine, name, set_side(x, *side, lengths[i]));
        }
    }
    if (t->m >= t->n) {
        EXPECT_REFUSED(t, THIN_QR, "m ", x->m = x->n - 1);
        EXPECT_REFUSED(t, ORGQR, "m ", x->m = x->n - 1);
        EXPECT_REFUSED(t, ORGQR, "k ", x->n = x->k - 1);
    }
}

TEST(negative_oversized_and_inconsistent_sides_are_refused) { run_on_each_orientation(check_sides); }

static void check_arrays(trial *t) {
    FOR_EACH_TAKER (routine, TRANSPOSE, t) {
        const array_parameter *parameters = linalg_signatures[routine].arrays;
        for (int i = 0; parameters[i].name; i++) {
            if (!parameters[i].optional)
                EXPECT_REFUSED(t, routine, parameters[i].name, x->array[i] = NULL);
            if (strlen(parameters[i].sides) < 2)
                continue;
            const char *ld = test_format("ld%s", parameters[i].name);
            EXPECT_REFUSED(
                t, routine, ld,
                x->ld[i] = (t->layout == OPTGPU_ROW_MAJOR ? call.items[i].columns : call.items[i].rows) - 1);
            EXPECT_REFUSED(t, routine, ld, x->ld[i] = -x->ld[i]);
            EXPECT_REFUSED(t, routine, "", x->ld[i] = INT64_MAX / 2);
        }
    }
}

TEST(missing_arrays_and_bad_leading_dimensions_are_refused) { run_on_each_orientation(check_arrays); }

static void check_pivots(trial *t) {
    const linalg_routine routines[] = {GETRS, GETRI, GEDET};
    const double bad[] = {0, -1, (double)t->n + 1, 0x1p32 + 1};
    for (int r = 0; r < COUNT_OF(routines); r++) {
        for (int i = 0; i < COUNT_OF(bad); i++) {
            const linalg_request request = sound_request(t, routines[r]);
            request.in[1].at[(t->n - 1) * i / (COUNT_OF(bad) - 1)] = bad[i];
            placed_call call;
            place_call(t, request, &call);
            expect_named(t, &call, "ipiv");
        }
    }
}

TEST(pivots_out_of_range_are_refused) {
    run_trials(SHAPES({1, 1}, {5, 5}, {130, 130}), SQUARE_ONLY, ONLY(UNIFORM), check_pivots);
}
