extern int64_t n, count;
extern double *a, *b;
extern int32_t *factored, *solved;
