/* Seeded test matrices, whose entries the trial's type holds exactly. */
#ifndef TESTS_LINALG_MATRICES_H
#define TESTS_LINALG_MATRICES_H

#include "linalg/trial.h"

typedef enum { GENERAL, SYMMETRIC, DEFINITE } matrix_form;

/* Of the trial's shape and kind. */
dense trial_matrix(trial *t, matrix_form form);

/* Its singular values, descending, if the kind is among KNOWN_SPECTRA. In the SYMMETRIC form they are the
 * eigenvalues once every second one is negated. */
dense known_spectrum(const trial *t);

dense uniform_matrix(trial *t, int64_t rows, int64_t columns);
dense rounded_to_type(const trial *t, dense a);

/* A X for a uniform X with from 1 to 70 columns. */
dense right_hand_sides(trial *t, dense a);

/* Not rounded. */
dense random_orthonormal(trial *t, int64_t rows, int64_t columns);

#endif
