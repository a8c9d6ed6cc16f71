/* NIST's Gauss1 problem: its formula, its certified values and its first start. */
#ifndef BENCH_GAUSS1_H
#define BENCH_GAUSS1_H

#define FORMULA "b1*exp(-b2*x)+b3*exp(-(x-b4)^2/b5^2)+b6*exp(-(x-b7)^2/b8^2)"
#define NOISE 2.5

static const double TRUTH[] = {98.778210871, 0.010497276517, 100.48990633, 67.481111276,
                               23.129773360, 71.994503004,   178.99805021, 18.389389025};
static const double START[] = {97, 0.009, 100, 65, 20, 70, 178, 16.5};

#endif
