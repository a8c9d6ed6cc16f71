extern int64_t fits, points;
extern double *x, *y, *parameters;
