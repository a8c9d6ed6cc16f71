extern int64_t fits, own_points;
extern double *parameters;
