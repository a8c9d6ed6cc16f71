#include "mgh_problems.h"

#include <stdbool.h>
#include <tgmath.h>

#define PROBLEM(name) \
    static void name(int n __attribute__((unused)), int m __attribute__((unused)), const number *x, number *f)

#define COMPLEX_STEP 1e-40

static number square(number z) { return z * z; }

PROBLEM(rosenbrock) {
    for (int i = 0; i < n; i += 2) {
        f[i] = 10 * (x[i + 1] - square(x[i]));
        f[i + 1] = 1 - x[i];
    }
}

PROBLEM(freudenstein_roth) {
    f[0] = -13 + x[0] + ((5 - x[1]) * x[1] - 2) * x[1];
    f[1] = -29 + x[0] + ((x[1] + 1) * x[1] - 14) * x[1];
}

PROBLEM(powell_badly_scaled) {
    f[0] = 1e4 * x[0] * x[1] - 1;
    f[1] = exp(-x[0]) + exp(-x[1]) - 1.0001;
}

PROBLEM(brown_badly_scaled) {
    f[0] = x[0] - 1e6;
    f[1] = x[1] - 2e-6;
    f[2] = x[0] * x[1] - 2;
}

PROBLEM(beale) {
    f[0] = 1.5 - x[0] * (1 - x[1]);
    f[1] = 2.25 - x[0] * (1 - square(x[1]));
    f[2] = 2.625 - x[0] * (1 - square(x[1]) * x[1]);
}

PROBLEM(jennrich_sampson) {
    for (int i = 1; i <= m; i++)
        f[i - 1] = 2 + 2 * i - (exp(i * x[0]) + exp(i * x[1]));
}

PROBLEM(helical_valley) {
    const number turns = creal(x[0]) == 0 ? copysign(0.25, creal(x[1])) - atan(x[0] / x[1]) / (2 * M_PI)
                                          : atan(x[1] / x[0]) / (2 * M_PI) + (creal(x[0]) < 0 ? 0.5 : 0);
    f[0] = 10 * (x[2] - 10 * turns);
    f[1] = 10 * (sqrt(square(x[0]) + square(x[1])) - 1);
    f[2] = x[2];
}

PROBLEM(bard) {
    static const double y[] = {0.14, 0.18, 0.22, 0.25, 0.29, 0.32, 0.35, 0.39,
                               0.37, 0.58, 0.73, 0.96, 1.34, 2.10, 4.39};
    for (int u = 1, v = 15; u <= m; u++, v--)
        f[u - 1] = y[u - 1] - (x[0] + u / (v * x[1] + (u < v ? u : v) * x[2]));
}

PROBLEM(gaussian) {
    static const double y[] = {0.3989, 0.3521, 0.2420, 0.1295, 0.0540, 0.0175, 0.0044, 0.0009};
    for (int i = 1; i <= m; i++)
        f[i - 1] = x[0] * exp(-x[1] * square((8 - i) / 2.0 - x[2]) / 2) - y[i < 8 ? 8 - i : i - 8];
}

PROBLEM(meyer) {
    static const double y[] = {34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744,
                               8261,  7030,  6005,  5147,  4427,  3820,  3307,  2872};
    for (int i = 1; i <= m; i++)
        f[i - 1] = x[0] * exp(x[1] / (45 + 5 * i + x[2])) - y[i - 1];
}

PROBLEM(gulf) {
    for (int i = 1; i <= m; i++) {
        const double t = i / 100.0;
        const number distance = 25 + pow(-50 * log(t), 2 / 3.0) - x[1];
        f[i - 1] = exp(-exp(x[2] * log(creal(distance) < 0 ? -distance : distance)) / x[0]) - t;
    }
}

PROBLEM(box) {
    for (int i = 1; i <= m; i++) {
        const double t = i / 10.0;
        f[i - 1] = exp(-t * x[0]) - exp(-t * x[1]) - x[2] * (exp(-t) - exp(-10 * t));
    }
}

PROBLEM(powell_singular) {
    for (int i = 0; i < n; i += 4) {
        f[i] = x[i] + 10 * x[i + 1];
        f[i + 1] = sqrt(5.0) * (x[i + 2] - x[i + 3]);
        f[i + 2] = square(x[i + 1] - 2 * x[i + 2]);
        f[i + 3] = sqrt(10.0) * square(x[i] - x[i + 3]);
    }
}

PROBLEM(wood) {
    f[0] = 10 * (x[1] - square(x[0]));
    f[1] = 1 - x[0];
    f[2] = sqrt(90.0) * (x[3] - square(x[2]));
    f[3] = 1 - x[2];
    f[4] = sqrt(10.0) * (x[1] + x[3] - 2);
    f[5] = (x[1] - x[3]) / sqrt(10.0);
}

PROBLEM(kowalik_osborne) {
    static const double y[] = {0.1957, 0.1947, 0.1735, 0.1600, 0.0844, 0.0627,
                               0.0456, 0.0342, 0.0323, 0.0235, 0.0246};
    static const double u[] = {4, 2, 1, 0.5, 0.25, 0.167, 0.125, 0.1, 0.0833, 0.0714, 0.0625};
    for (int i = 0; i < m; i++)
        f[i] = y[i] - x[0] * u[i] * (u[i] + x[1]) / (u[i] * (u[i] + x[2]) + x[3]);
}

PROBLEM(brown_dennis) {
    for (int i = 1; i <= m; i++) {
        const double t = i / 5.0;
        f[i - 1] = square(x[0] + t * x[1] - exp(t)) + square(x[2] + x[3] * sin(t) - cos(t));
    }
}

PROBLEM(osborne_1) {
    static const double y[] = {0.844, 0.908, 0.932, 0.936, 0.925, 0.908, 0.881, 0.850, 0.818, 0.784, 0.751,
                               0.718, 0.685, 0.658, 0.628, 0.603, 0.580, 0.558, 0.538, 0.522, 0.506, 0.490,
                               0.478, 0.467, 0.457, 0.448, 0.438, 0.431, 0.424, 0.420, 0.414, 0.411, 0.406};
    for (int i = 0; i < m; i++)
        f[i] = y[i] - (x[0] + x[1] * exp(-10 * i * x[3]) + x[2] * exp(-10 * i * x[4]));
}

PROBLEM(biggs) {
    for (int i = 1; i <= m; i++) {
        const double t = i / 10.0, y = exp(-t) - 5 * exp(-10 * t) + 3 * exp(-4 * t);
        f[i - 1] = x[2] * exp(-t * x[0]) - x[3] * exp(-t * x[1]) + x[5] * exp(-t * x[4]) - y;
    }
}

PROBLEM(osborne_2) {
    static const double y[] = {1.366, 1.191, 1.112, 1.013, 0.991, 0.885, 0.831, 0.847, 0.786, 0.725, 0.746,
                               0.679, 0.608, 0.655, 0.616, 0.606, 0.602, 0.626, 0.651, 0.724, 0.649, 0.649,
                               0.694, 0.644, 0.624, 0.661, 0.612, 0.558, 0.533, 0.495, 0.500, 0.423, 0.395,
                               0.375, 0.372, 0.391, 0.396, 0.405, 0.428, 0.429, 0.523, 0.562, 0.607, 0.653,
                               0.672, 0.708, 0.633, 0.668, 0.645, 0.632, 0.591, 0.559, 0.597, 0.625, 0.739,
                               0.710, 0.729, 0.720, 0.636, 0.581, 0.428, 0.292, 0.162, 0.098, 0.054};
    for (int i = 0; i < m; i++) {
        const double t = i / 10.0;
        f[i] = y[i] - x[0] * exp(-t * x[4]);
        for (int k = 1; k <= 3; k++)
            f[i] -= x[k] * exp(-square(t - x[7 + k]) * x[4 + k]);
    }
}

PROBLEM(watson) {
    for (int i = 1; i <= 29; i++) {
        number value = 0, slope = 0;
        for (int j = n - 1; j >= 0; j--) {
            slope = slope * (i / 29.0) + value;
            value = value * (i / 29.0) + x[j];
        }
        f[i - 1] = slope - square(value) - 1;
    }
    f[29] = x[0];
    f[30] = x[1] - square(x[0]) - 1;
}

PROBLEM(penalty_1) {
    f[n] = -0.25;
    for (int j = 0; j < n; j++) {
        f[j] = sqrt(1e-5) * (x[j] - 1);
        f[n] += square(x[j]);
    }
}

PROBLEM(penalty_2) {
    f[0] = x[0] - 0.2;
    f[m - 1] = n * square(x[0]) - 1;
    for (int j = 1; j < n; j++) {
        f[j] = sqrt(1e-5) * (exp(x[j] / 10) + exp(x[j - 1] / 10) - exp((j + 1) / 10.0) - exp(j / 10.0));
        f[n + j - 1] = sqrt(1e-5) * (exp(x[j] / 10) - exp(-0.1));
        f[m - 1] += (n - j) * square(x[j]);
    }
}

PROBLEM(variably_dimensioned) {
    f[n] = 0;
    for (int j = 0; j < n; j++) {
        f[j] = x[j] - 1;
        f[n] += (j + 1) * f[j];
    }
    f[n + 1] = square(f[n]);
}

PROBLEM(trigonometric) {
    number cosines = 0;
    for (int j = 0; j < n; j++)
        cosines += cos(x[j]);
    for (int i = 0; i < n; i++)
        f[i] = n - cosines + (i + 1) * (1 - cos(x[i])) - sin(x[i]);
}

PROBLEM(brown_almost_linear) {
    number sum = 0, product = 1;
    for (int j = 0; j < n; j++) {
        sum += x[j];
        product *= x[j];
    }
    for (int i = 0; i < n; i++)
        f[i] = i < n - 1 ? x[i] + sum - (n + 1) : product - 1;
}

static number entry_or_zero(int n, const number *x, int j) { return j >= 0 && j < n ? x[j] : 0; }

static number grid_cube(int n, const number *x, int j) {
    const number base = x[j] + (j + 1.0) / (n + 1) + 1;
    return square(base) * base;
}

PROBLEM(boundary_value) {
    for (int i = 0; i < n; i++)
        f[i] = 2 * x[i] - entry_or_zero(n, x, i - 1) - entry_or_zero(n, x, i + 1) +
               grid_cube(n, x, i) / (2 * (n + 1) * (n + 1));
}

PROBLEM(integral_equation) {
    for (int i = 0; i < n; i++) {
        f[i] = x[i];
        for (int j = 0; j < n; j++) {
            const double s = (i + 1.0) / (n + 1), t = (j + 1.0) / (n + 1);
            f[i] += (j <= i ? (1 - s) * t : s * (1 - t)) * grid_cube(n, x, j) / (2 * (n + 1));
        }
    }
}

PROBLEM(broyden_tridiagonal) {
    for (int i = 0; i < n; i++)
        f[i] = (3 - 2 * x[i]) * x[i] - entry_or_zero(n, x, i - 1) - 2 * entry_or_zero(n, x, i + 1) + 1;
}

PROBLEM(broyden_banded) {
    for (int i = 0; i < n; i++) {
        f[i] = x[i] * (2 + 5 * square(x[i])) + 1;
        for (int j = i - 5; j <= i + 1; j++)
            f[i] -= j == i ? 0 : entry_or_zero(n, x, j) * (1 + entry_or_zero(n, x, j));
    }
}

PROBLEM(linear_full_rank) {
    number sum = 0;
    for (int j = 0; j < n; j++)
        sum += x[j];
    for (int i = 0; i < m; i++)
        f[i] = entry_or_zero(n, x, i) - 2 * sum / m - 1;
}

PROBLEM(linear_rank_1) {
    number sum = 0;
    for (int j = 0; j < n; j++)
        sum += (j + 1) * x[j];
    for (int i = 0; i < m; i++)
        f[i] = (i + 1) * sum - 1;
}

PROBLEM(linear_with_zeros) {
    number sum = 0;
    for (int j = 1; j < n - 1; j++)
        sum += (j + 1) * x[j];
    for (int i = 0; i < m; i++)
        f[i] = (i < m - 1 ? i * sum : 0) - 1;
}

PROBLEM(chebyquad) {
    for (int i = 1; i <= m; i++)
        f[i - 1] = i % 2 == 0 ? 1.0 / (i * i - 1) : 0;
    for (int j = 0; j < n; j++) {
        number earlier = 1, chebyshev = 2 * x[j] - 1;
        for (int i = 0; i < m; i++) {
            f[i] += chebyshev / n;
            const number next = 2 * (2 * x[j] - 1) * chebyshev - earlier;
            earlier = chebyshev;
            chebyshev = next;
        }
    }
}

#define START(name, value) \
    static double name(int n __attribute__((unused)), int j __attribute__((unused))) { return value; }

START(zeros, 0)
START(ones, 1)
START(minus_ones, -1)
START(halves, 0.5)
START(counting, j)
START(falling, 1 - (double)j / n)
START(reciprocals, 1.0 / n)
START(grid, j / (n + 1.0))
START(parabola, grid(n, j) * (grid(n, j) - 1))
START(rosenbrock_pairs, j % 2 == 1 ? -1.2 : 1)
START(powell_fours, ((const double[]){1, 3, -1, 0})[j % 4])

const mgh_problem mgh_problems[] = {
    {"Rosenbrock", 2, 2, rosenbrock, .start = {-1.2, 1}},
    {"Freudenstein and Roth", 2, 2, freudenstein_roth, 0, 48.9842, .start = {0.5, -2}},
    {"Powell badly scaled", 2, 2, powell_badly_scaled, .start = {0, 1}},
    {"Brown badly scaled", 2, 3, brown_badly_scaled, .start = {1, 1}},
    {"Beale", 2, 3, beale, .start = {1, 1}},
    {"Jennrich and Sampson", 2, 10, jennrich_sampson, 124.362, .start = {0.3, 0.4}},
    {"Helical valley", 3, 3, helical_valley, .start = {-1, 0, 0}},
    {"Bard", 3, 15, bard, 8.21487e-3, .start = {1, 1, 1}},
    {"Gaussian", 3, 15, gaussian, 1.12793e-8, .start = {0.4, 1, 0}},
    {"Meyer", 3, 16, meyer, 87.9458, .start = {0.02, 4000, 250}},
    {"Gulf", 3, 99, gulf, .start = {5, 2.5, 0.15}},
    {"Box", 3, 10, box, .start = {0, 10, 20}},
    {"Powell singular", 4, 4, powell_singular, .start_rule = powell_fours},
    {"Wood", 4, 6, wood, .start = {-3, -1, -3, -1}},
    {"Kowalik and Osborne", 4, 11, kowalik_osborne, 3.07505e-4, .start = {0.25, 0.39, 0.415, 0.39}},
    {"Brown and Dennis", 4, 20, brown_dennis, 85822.2, .start = {25, 5, -5, -1}},
    {"Osborne 1", 5, 33, osborne_1, 5.46489e-5, .start = {0.5, 1.5, -1, 0.01, 0.02}},
    {"Biggs EXP6", 6, 13, biggs, 0, 5.65565e-3, .start = {1, 2, 1, 1, 1, 1}},
    {"Osborne 2", 11, 65, osborne_2, 4.01377e-2, .start = {1.3, 0.65, 0.65, 0.7, 0.6, 3, 5, 7, 2, 4.5, 5.5}},
    {"Watson", 6, 31, watson, 2.28767e-3, .start_rule = zeros},
    {"Watson", 9, 31, watson, 1.39976e-6, .start_rule = zeros},
    {"Watson", 12, 31, watson, 4.72238e-10, .start_rule = zeros},
    {"Extended Rosenbrock", 10, 10, rosenbrock, .start_rule = rosenbrock_pairs},
    {"Extended Powell", 12, 12, powell_singular, .start_rule = powell_fours},
    {"Penalty I", 4, 5, penalty_1, 2.24997e-5, .start_rule = counting},
    {"Penalty I", 10, 11, penalty_1, 7.08765e-5, .start_rule = counting},
    {"Penalty II", 4, 8, penalty_2, 9.37629e-6, .start_rule = halves},
    {"Penalty II", 10, 20, penalty_2, 2.93660e-4, .start_rule = halves},
    {"Variably dimensioned", 10, 12, variably_dimensioned, .start_rule = falling},
    {"Trigonometric", 10, 10, trigonometric, .start_rule = reciprocals},
    {"Brown almost-linear", 10, 10, brown_almost_linear, 0, 1, .start_rule = halves},
    {"Brown almost-linear", 30, 30, brown_almost_linear, 0, 1, .start_rule = halves},
    {"Brown almost-linear", 40, 40, brown_almost_linear, 0, 1, .start_rule = halves},
    {"Boundary value", 10, 10, boundary_value, .start_rule = parabola},
    {"Integral equation", 10, 10, integral_equation, .start_rule = parabola},
    {"Broyden tridiagonal", 10, 10, broyden_tridiagonal, .start_rule = minus_ones},
    {"Broyden banded", 10, 10, broyden_banded, .start_rule = minus_ones},
    {"Linear, full rank", 5, 10, linear_full_rank, 10 - 5, .start_rule = ones},
    {"Linear, rank 1", 5, 10, linear_rank_1, 10.0 * 9 / (2 * 21), .start_rule = ones},
    {"Linear, zero columns", 5, 10, linear_with_zeros, (100.0 + 30 - 6) / (2 * 17), .start_rule = ones},
    {"Chebyquad", 8, 8, chebyquad, 3.51687e-3, .start_rule = grid},
    {"Chebyquad", 9, 9, chebyquad, .start_rule = grid},
    {"Chebyquad", 10, 10, chebyquad, 6.50395e-3, .start_rule = grid},
};

const int mgh_problem_count = sizeof mgh_problems / sizeof *mgh_problems;

void mgh_start(const mgh_problem *problem, double factor, double *x) {
    const bool is_lifted = problem->start_rule == zeros && factor != 1;
    for (int j = 0; j < problem->n; j++)
        x[j] = factor * (is_lifted             ? 1
                         : problem->start_rule ? problem->start_rule(problem->n, j + 1)
                                               : problem->start[j]);
}

void mgh_evaluate(const mgh_problem *problem, const double *x, double *residuals, double *jacobian) {
    const int n = problem->n, m = problem->m;
    number z[MGH_MOST_PARAMETERS] = {0}, f[MGH_MOST_RESIDUALS];
    for (int j = 0; j < n; j++)
        z[j] = x[j];
    problem->residuals(n, m, z, f);
    for (int i = 0; residuals && i < m; i++)
        residuals[i] = creal(f[i]);
    for (int j = 0; jacobian && j < n; j++) {
        z[j] = x[j] + COMPLEX_STEP * (number)I;
        problem->residuals(n, m, z, f);
        z[j] = x[j];
        for (int i = 0; i < m; i++)
            jacobian[j * m + i] = cimag(f[i]) / COMPLEX_STEP;
    }
}
