#include "models.h"

#include <math.h>
#include <string.h>

static double complex square(double complex u) { return u * u; }
static double complex bell(double complex u) { return cexp(-u * u); }

/* As in real arithmetic, a negative base has no power. */
static double complex power(double complex base, double complex exponent) {
    return creal(base) > 0 ? cexp(exponent * clog(base)) : (double)NAN;
}

static double complex wave(const double complex *amplitudes, double complex turns) {
    return amplitudes[0] * ccos(2 * M_PI * turns) + amplitudes[1] * csin(2 * M_PI * turns);
}

#define MODEL(name, value) \
    static double complex name(const double complex *b, double x, double x2) { \
        (void)x2; \
        return value; \
    }

// clang-format off
MODEL(decay, b[0] * cexp(-b[1] * x) + b[2])
MODEL(two_decays, b[0] * cexp(-b[1] * x) + b[2] * cexp(-b[3] * x))
MODEL(gaussian, b[0] * bell((x - b[1]) / b[2] / M_SQRT2) + b[3])
MODEL(lorentzian, b[0] / (1 + square((x - b[1]) / b[2])) + b[3])
MODEL(two_peaks, b[0] * bell((x - b[1]) / b[2]) + b[3] * bell((x - b[4]) / b[5]))
MODEL(hill, b[0] / (1 + power(b[1] / x, b[2])))
MODEL(saturation, b[0] * x / (b[1] + x))
MODEL(logistic, b[0] / (1 + cexp((b[1] - x) / b[2])))
MODEL(stretched, b[0] * cexp(-power(x / b[1], b[2])))
MODEL(ringing, b[0] * cexp(-b[1] * x) * ccos(b[2] * x + b[3]))
MODEL(rational, (b[0] + b[1] * x) / (1 + b[2] * x + b[3] * x * x))
MODEL(arrhenius, b[0] * cexp(b[1] / (x + b[2])))

MODEL(bennett, b[0] * power(b[1] + x, -1 / b[2]))
MODEL(rise, b[0] * (1 - cexp(-b[1] * x)))
MODEL(chwirut, cexp(-b[0] * x) / (b[1] + b[2] * x))
MODEL(danwood, b[0] * power(x, b[1]))
MODEL(enso, b[0] + wave(b + 1, x / 12) + wave(b + 4, x / b[3]) + wave(b + 7, x / b[6]))
MODEL(eckerle, b[0] / b[1] * bell((x - b[2]) / b[1] / M_SQRT2))
MODEL(gauss, b[0] * cexp(-b[1] * x) + b[2] * bell((x - b[3]) / b[4]) + b[5] * bell((x - b[6]) / b[7]))
MODEL(cubics, (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1 + x * (b[4] + x * (b[5] + x * b[6]))))
MODEL(kirby, (b[0] + x * (b[1] + x * b[2])) / (1 + x * (b[3] + x * b[4])))
MODEL(lanczos, b[0] * cexp(-b[1] * x) + b[2] * cexp(-b[3] * x) + b[4] * cexp(-b[5] * x))
MODEL(mgh09, b[0] * x * (x + b[1]) / (x * (x + b[2]) + b[3]))
MODEL(mgh17, b[0] + b[1] * cexp(-x * b[3]) + b[2] * cexp(-x * b[4]))
MODEL(misra1b, b[0] * (1 - 1 / square(1 + b[1] * x / 2)))
MODEL(misra1c, b[0] * (1 - power(1 + 2 * b[1] * x, -0.5)))
MODEL(misra1d, b[0] * b[1] * x / (1 + b[1] * x))
MODEL(nelson, b[0] - b[1] * x * cexp(-b[2] * x2))
MODEL(rat42, b[0] / (1 + cexp(b[1] - b[2] * x)))
MODEL(rat43, b[0] / power(1 + cexp(b[1] - b[2] * x), 1 / b[3]))
MODEL(roszman, b[0] - b[1] * x - catan(b[2] / (x - b[3])) / M_PI)
// clang-format on

const random_model random_models[] = {
    {"decay", "a*exp(-b*x)+c", decay, 3, 20, {{5, 1, 0}, {1, 0, -1}, {1, 1, 0}}},
    {"two decays",
     "a*exp(-b*x)+c*exp(-d*x)",
     two_decays,
     4,
     32,
     {{5, 1, 0}, {3, 0, -1}, {2, 1, 0}, {0.4, 0, -1}}},
    {"gaussian", "a*exp(-((x-b)/c)^2/2)+d", gaussian, 4, 25, {{5, 1, 0}, {2.5, 0, 1}, {0.6, 0, 1}, {1, 1, 0}}},
    {"lorentzian", "a/(1+((x-b)/c)^2)+d", lorentzian, 4, 25, {{5, 1, 0}, {2.5, 0, 1}, {0.5, 0, 1}, {1, 1, 0}}},
    {"two peaks",
     "a*exp(-((x-b)/c)^2)+d*exp(-((x-e)/f)^2)",
     two_peaks,
     6,
     40,
     {{5, 1, 0}, {1.5, 0, 1}, {0.6, 0, 1}, {3, 1, 0}, {3.3, 0, 1}, {0.7, 0, 1}}},
    {"hill", "a/(1+(b/x)^c)", hill, 3, 12, {{5, 1, 0}, {1.5, 0, 1}, {2, 0, 0}}},
    {"saturation", "a*x/(b+x)", saturation, 2, 8, {{5, 1, 0}, {1, 0, 1}}},
    {"logistic", "a/(1+exp((b-x)/c))", logistic, 3, 16, {{5, 1, 0}, {2.5, 0, 1}, {0.5, 0, 1}}},
    {"stretched", "a*exp(-(x/b)^c)", stretched, 3, 20, {{5, 1, 0}, {1.5, 0, 1}, {0.8, 0, 0}}},
    {"ringing", "a*exp(-b*x)*cos(c*x+d)", ringing, 4, 40, {{5, 1, 0}, {0.4, 0, -1}, {2.5, 0, -1}, {1, 0, 0}}},
    {"rational", "(a+b*x)/(1+c*x+d*x^2)", rational, 4, 20, {{2, 1, 0}, {3, 1, -1}, {0.5, 0, -1}, {0.7, 0, -2}}},
    {"arrhenius", "a*exp(b/(x+c))", arrhenius, 3, 16, {{0.5, 1, 0}, {8, 0, 1}, {2, 0, 1}}}};
const int random_model_count = sizeof random_models / sizeof random_models[0];

model_function nist_model(const char *name) {
    static const struct {
        const char *prefix;
        model_function function;
    } models[] = {{"Bennett5", bennett}, {"BoxBOD", rise},     {"Misra1a", rise},     {"Chwirut", chwirut},
                  {"DanWood", danwood},  {"ENSO", enso},       {"Eckerle4", eckerle}, {"Gauss", gauss},
                  {"Hahn1", cubics},     {"Thurber", cubics},  {"Kirby2", kirby},     {"Lanczos", lanczos},
                  {"MGH09", mgh09},      {"MGH10", arrhenius}, {"MGH17", mgh17},      {"Misra1b", misra1b},
                  {"Misra1c", misra1c},  {"Misra1d", misra1d}, {"Nelson", nelson},    {"Rat42", rat42},
                  {"Rat43", rat43},      {"Roszman1", roszman}};
    for (size_t i = 0; i < sizeof models / sizeof models[0]; i++)
        if (strncmp(name, models[i].prefix, strlen(models[i].prefix)) == 0)
            return models[i].function;
    return NULL;
}
